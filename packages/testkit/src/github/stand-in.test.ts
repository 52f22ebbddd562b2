import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../github.ts";
import { loadDescription } from "./openapi.ts";

const github = await startGitHub();
afterAll(() => github.stop());

const repo = await github.lab.createRepo("team/app");
const [author, reviewer, stranger] = await Promise.all(
  ["author", "reviewer", "stranger"].map((login) => github.lab.createUser(login, "person")),
);
for (const user of [author, reviewer]) await repo.grant(user, "write");
await repo.commit("topic", { "a.txt": "1\n2\n" });
const pull = await repo.openPull(author, { branch: "topic", title: "<script>alert(1)</script>" });

function call({ token }, method, path, body, { lab } = github) {
  const headers = { authorization: `token ${token}` };
  return fetch(`${lab.url}/api/v3${path}`, { method, headers, body: body && JSON.stringify(body) });
}

test.each([
  ["an approval of one's own pull request", author, { event: "APPROVE" }, 422],
  ["an objection without a word", reviewer, { event: "REQUEST_CHANGES" }, 422],
  ["a body that is too long", reviewer, { event: "COMMENT", body: "x".repeat(65_537) }, 422],
  ["a line outside the diff", reviewer, { event: "COMMENT", comments: [{ path: "a.txt", line: 3, body: "x" }] }, 422],
  ["a file outside the diff", reviewer, { event: "COMMENT", comments: [{ path: "b.txt", line: 1, body: "x" }] }, 422],
  ["a commit outside the pull request", reviewer, { event: "APPROVE", commit_id: "a".repeat(40) }, 422],
  ["a stranger to a private repository", stranger, { event: "APPROVE" }, 404],
  ["an unknown token", { token: "ghp_unknown" }, { event: "APPROVE" }, 401],
])("it refuses %s, and stores nothing", async (_, user, review, status) => {
  expect((await call(user, "POST", "/repos/team/app/pulls/1/reviews", review)).status).toBe(status);
  expect(await pull.reviews()).toEqual([]);
});

test("a token does only what its kind and its permissions allow", async () => {
  const seat = await github.lab.createUser("seat", "seat");
  await repo.grant(seat, "write");

  expect((await call(seat, "PUT", "/repos/team/app/pulls/1/merge", {})).status).toBe(403);
  expect((await call(github.createActionsToken(repo.name), "GET", "/user")).status).toBe(403);
  expect((await fetch(`${github.lab.url}/team/app.git/info/refs?service=git-upload-pack`)).status).toBe(401);
});

test("a request that departs from GitHub's description makes stop() throw", async () => {
  const strict = await startGitHub();
  const user = await strict.lab.createUser("author", "person");

  await call(user, "POST", "/repos/a/b/pulls/1/reviews", { event: "APPROVED" }, strict);
  await call(user, "PUT", "/repos/a/b/pulls/1/merge", { head_commit_id: "a" }, strict);
  await call(user, "GET", "/repos/a/b/pulls?limit=50", undefined, strict);

  expect(strict.violations()).toEqual([
    expect.stringContaining("body/event must be equal to one of the allowed values"),
    expect.stringContaining("unknown field head_commit_id"),
    expect.stringContaining("unknown parameter limit"),
  ]);
  await expect(strict.stop()).rejects.toThrow("head_commit_id");
});

test("an answer that departs from the description is a fault, however deep", async () => {
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
  const answer = await (await call(author, "GET", "/repos/team/app/pulls/1")).json();
  const description = loadDescription();
  expect(description.answerFaults(route, 200, answer)).toEqual([]);

  answer.base.repo.owner.id = "7";

  expect(description.answerFaults(route, 200, answer)).toEqual([expect.stringContaining("base/repo/owner/id")]);
  expect(description.answerFaults(route, 201, answer)).toEqual(["unlisted status"]);
});

test("a push moves the pull request and sends a signed webhook", async () => {
  const receiver = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => receiver.close().closeAllConnections());
  await once(receiver, "listening");
  const hooked = await github.lab.createRepo("team/hooked");
  await hooked.grant(author, "write");
  await hooked.commit("topic", {});
  await hooked.openPull(author, { branch: "topic" });
  await hooked.addWebhook(`http://127.0.0.1:${receiver.address().port}/webhook`, "secret");

  const [[request, response], head] = await Promise.all([once(receiver, "request"), hooked.commit("topic", {})]);
  const body = await text(request);
  response.end();

  expect(request.headers).toMatchObject({
    "x-github-event": "pull_request",
    "x-hub-signature-256": `sha256=${createHmac("sha256", "secret").update(body).digest("hex")}`,
  });
  expect(JSON.parse(body)).toMatchObject({ action: "synchronize", pull_request: { head: { sha: head } } });
});

test("a pull request's page shows its history as text that no browser runs", async () => {
  await pull.comment(reviewer, "<img src=x>");

  const page = await fetch(pull.url);

  expect(page.headers.get("content-type")).toMatch(/^text\/plain/);
  expect(page.headers.get("x-content-type-options")).toBe("nosniff");
  expect(await page.text()).toContain("reviewer: commented\n    <img src=x>");
});
