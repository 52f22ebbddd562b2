import { createHmac } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { describeWith } from "@council/testkit/availability";
import { startFaultProxy } from "@council/testkit/fault-proxy";
import { WEBHOOK_SECRET } from "@council/testkit/world";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { eventually, held, settled, untilMerged, untilStatus, useWorld } from "./world.ts";

const MOST_BYTES = 25 * 1024 * 1024;

describeWith(["redis"], "the webhook", () => {
  const world = useWorld("github", {
    seats: ["haiku"],
    webhook: null,
    before: ({ settings, repo }) => Object.assign(settings, { TIME_REPOS: repo.name }),
  });

  // With the first sweep over, only a delivery can start any work.
  beforeAll(() => vi.waitUntil(() => world.github.requests().some(({ route }) => route.endsWith("/pulls")), 45_000));

  function payloadOf({ repo, number }, addresses = {}) {
    const [pull_request, repository] = [
      { number, ...addresses },
      { full_name: repo.name, ...addresses },
    ];
    return JSON.stringify({ action: "opened", pull_request, repository });
  }

  async function send(body, { secret = WEBHOOK_SECRET, type = "application/json" } = {}) {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = { "content-type": type, "x-github-event": "pull_request", "x-hub-signature-256": signature };
    return (await fetch(`${world.url}/webhook`, { method: "POST", headers, body })).status;
  }

  test("the same delivery before, during and after a review makes one review and one model call", async () => {
    const answer = held("object");
    const pull = await world.openPull({ answers: { haiku: answer } });

    expect(await Promise.all([send(payloadOf(pull)), send(payloadOf(pull))])).toEqual([202, 202]);
    await eventually(() => pull.calls("haiku")).toHaveLength(1);
    await send(payloadOf(pull));
    answer.release();
    await untilStatus(pull, "the council objects");
    await settled(world, pull);

    expect([await pull.reviews(), await pull.comments(), pull.calls("haiku")].map(({ length }) => length)).toEqual([
      1, 1, 1,
    ]);
  });

  test("a wrong signature gets 401 and broken JSON 400", async () => {
    const payload = payloadOf({ repo: world.repo, number: 1 });

    expect(await send(payload, { secret: "another-secret" })).toBe(401);
    expect((await fetch(`${world.url}/webhook`, { method: "POST", body: payload })).status).toBe(401);
    expect(await send(payload.slice(0, -1))).toBe(400);
    expect(await send("")).toBe(400);
  });

  test("a body of 25 MB is taken, and a longer one gets 413 before it is sent", async () => {
    expect(await send(payloadOf({ repo: world.repo, number: 1 }).padEnd(MOST_BYTES))).toBe(202);

    const headers = { "content-type": "application/json", "content-length": MOST_BYTES + 1 };
    const call = request(`${world.url}/webhook`, { method: "POST", headers });
    onTestFinished(() => void call.destroy());
    call.flushHeaders();

    expect((await once(call, "response"))[0].statusCode).toBe(413);
  });

  test("a form-encoded delivery works", async () => {
    const pull = await world.openPull();
    const form = new URLSearchParams({ payload: payloadOf(pull) }).toString();

    expect(await send(form, { type: "application/x-www-form-urlencoded" })).toBe(202);

    await untilMerged(pull);
  });

  test("no address in a payload is ever called", async () => {
    const called = [];
    const trap = await startFaultProxy(world.lab.url, (call, forward) => {
      called.push(call.path);
      return forward();
    });
    onTestFinished(trap.stop);
    const fields = ["url", "html_url", "diff_url", "clone_url", "comments_url", "statuses_url"];
    const pull = await world.openPull();

    await send(payloadOf(pull, Object.fromEntries(fields.map((field) => [field, `${trap.url}/${field}`]))));

    await untilMerged(pull);
    expect(called).toEqual([]);
  });

  test("a repository outside TIME_REPOS is not so much as read", async () => {
    const outside = await world.openPull({ repo: await world.createRepo({ name: "outside" }) });

    expect(await send(payloadOf(outside))).toBe(200);
    await settled(world, await world.openPull());

    expect(world.github.requests().filter(({ path }) => path.includes("/outside"))).toEqual([]);
  });
});
