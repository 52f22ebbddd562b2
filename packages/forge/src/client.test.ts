import { createServer } from "node:http";
import { inspect } from "node:util";
import { listenOnLoopback } from "@council/testkit/ports";
import { Octokit } from "@octokit/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect, toForgeError } from "./client.ts";

const TOKEN = "a-token-that-must-stay-secret";

async function serve(handler) {
  const server = createServer(handler);
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listenOnLoopback(server)}`;
}

async function forge(handler, deadlineMs) {
  const baseUrl = await serve(handler);
  const connection = connect(baseUrl, fetch, deadlineMs);
  const octokit = new Octokit({ baseUrl, auth: TOKEN, request: { fetch: connection.fetch } });
  return { connection, call: (address = "/user") => octokit.request(`GET ${address}`).catch(toForgeError) };
}

test("a refusal names the call and the forge's words, without the token", async () => {
  const { call } = await forge((_, response) => {
    response.writeHead(401, { "content-type": "application/json" }).end(`{"message":"no such token [sha: ${TOKEN}]"}`);
  });

  const error = await call();

  expect(error).toMatchObject({ status: 401, message: "GET /user: 401 no such token [sha: [redacted]]" });
  expect(inspect(error, { depth: null })).not.toContain(TOKEN);
});

test.each([
  ["never starts", () => {}],
  ["stalls", (_, response) => response.writeHead(200).write("[")],
  ["breaks off", (_, response) => response.writeHead(200).write("[", () => response.destroy())],
])("an answer that %s is no answer, never an empty one", async (_, handler) => {
  const { call } = await forge(handler, 100);

  expect(await call()).toMatchObject({ status: null, message: expect.stringContaining("no answer") });
});

test("neither a redirect nor a link leads to another origin", async () => {
  const visited = vi.fn((_, response) => response.end());
  const elsewhere = await serve(visited);
  const { call } = await forge((_, response) => response.writeHead(307, { location: elsewhere }).end());

  expect(await call()).toMatchObject({ status: 307, message: expect.stringContaining("not followed") });
  expect(await call(`${elsewhere}/next`)).toMatchObject({ message: expect.stringContaining("not sent") });
  expect(visited).not.toHaveBeenCalled();
});

test.each([
  [429, { "retry-after": "7" }, 7_000],
  [429, {}, 60_000],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "30", date: new Date(0).toUTCString() }, 31_000],
  [403, {}, null],
])("%i with %o asks for a wait of %s ms", async (status, headers, retryInMs) => {
  const { call } = await forge((_, response) => response.writeHead(status, headers).end());

  expect(await call()).toMatchObject({ status, retryInMs });
});

test.each([
  ["behind", -3_600_000, -3_599_000],
  ["ahead", 3_600_000, 3_600_000],
  ["within the header's rounding", 0, 500],
])("the clock follows a forge that is %s", async (_, header, expected) => {
  const noon = Date.UTC(2030, 0, 1, 12);
  vi.useFakeTimers({ toFake: ["Date"], now: noon + 500 });
  onTestFinished(vi.useRealTimers);
  const date = new Date(noon + header).toUTCString();
  const { call, connection } = await forge((_, response) => response.writeHead(204, { date }).end());

  await call();

  expect(connection.now()).toBe(noon + expected);
});
