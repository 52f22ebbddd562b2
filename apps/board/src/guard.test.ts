import { describeWith } from "@council/testkit/availability";
import { expect, onTestFinished, test } from "vitest";
import { basic, PASSWORD, signedIn, startBoard, suiteRedis } from "./fixtures/service.ts";

const ROUTES = [
  "/board",
  "/board/seats",
  "/board/assets/board.css",
  "/board/assets/refresh.js",
  "/board/queues",
  "/board/queues/api/queues",
  "/board/queues/static/images/logo.svg",
  "/metrics",
];

describeWith(["redis"], "the way in", () => {
  const redis = suiteRedis();

  test("every page, asset and API route needs the password", async () => {
    const board = await startBoard(redis().url);
    const wrong = [
      "",
      "Basic",
      "Basic !",
      `Bearer ${PASSWORD}`,
      ...["admin:", `root:${PASSWORD}`, `admin:${PASSWORD}x`].map(basic),
    ];
    for (const url of ROUTES) {
      const answer = await signedIn(board, url);
      expect(answer.statusCode, url).toBe(200);
      expect(answer.headers["content-security-policy"], url).toContain("frame-ancestors 'none'");
      for (const authorization of wrong) {
        const refusal = await board.server.inject({ url, headers: { authorization } });
        expect(refusal.statusCode, `${url} ${authorization}`).toBe(401);
        expect(refusal.headers["www-authenticate"]).toMatch(/^Basic /);
      }
    }
  });

  test.each([
    "/%62oard",
    "/board/",
    "/board/%71ueues/api/queues",
    "/board/queues/",
    "/%6detrics?x=/healthz",
    "/board/none",
  ])("so does %s", async (url) => {
    const { server } = await startBoard(redis().url);
    for (const method of ["GET", "HEAD"]) expect((await server.inject({ url, method })).statusCode).toBe(401);
  });

  test("the service's other routes need none, and keep their bodies", async () => {
    const { server } = await startBoard(redis().url);
    server.post("/webhook", async ({ body }) => body);
    expect((await server.inject({ method: "POST", url: "/webhook", body: { a: 1 } })).json()).toEqual({ a: 1 });
  });

  test("a trailing slash leads to the page", async () => {
    const board = await startBoard(redis().url);
    expect((await signedIn(board, "/board/")).headers.location).toBe("/board");
    expect((await signedIn(board, "/board/seats/")).headers.location).toBe("/board/seats");
    expect((await signedIn(board, "/board/assets/constructor")).statusCode).toBe(404);
  });

  test.each([
    ["another site", { "sec-fetch-site": "cross-site", origin: "https://other.example" }, false],
    ["a sibling domain", { "sec-fetch-site": "same-site", origin: "https://forge.council.example" }, false],
    ["another site, over plain HTTP", { origin: "http://other.example" }, false],
    ["another port, over plain HTTP", { origin: "http://council.example:3000" }, false],
    ["a sandboxed frame", { origin: "null" }, false],
    ["its own page", { origin: "http://council.example" }, true],
    ["its own page behind an HTTPS proxy", { "sec-fetch-site": "same-origin", origin: "https://proxy.example" }, true],
    ["its own page behind a plain proxy", { origin: "http://proxy.example", "x-xsrf-token": "board" }, true],
    ["a script", {}, true],
  ])("a change asked for by %s", async (_who, headers, allowed) => {
    const board = await startBoard(redis().url);
    const answer = await signedIn(board, "/board/queues/api/queues/verdict/pause", {
      method: "PUT",
      headers: { host: "council.example", ...headers },
    });
    expect(answer.statusCode).toBe(allowed ? 200 : 403);
    expect(await board.backend.bullQueue("verdict").isPaused()).toBe(allowed);
  });

  test("with the store down, each says so with a 503", async () => {
    const board = await startBoard(redis().url);
    await redis().pause();
    onTestFinished(redis().resume);
    for (const url of ["/board", "/board/seats", "/board/queues", "/board/queues/api/queues", "/metrics"]) {
      for (const accept of ["text/html", "text/plain"]) {
        const answer = await signedIn(board, url, { headers: { accept } });
        expect(answer.statusCode, url).toBe(503);
        expect(answer.headers["content-type"]).toContain(accept);
        expect(answer.body).toContain("Cannot reach Redis");
      }
    }
  });
});
