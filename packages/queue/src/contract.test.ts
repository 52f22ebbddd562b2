import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describeWith } from "@council/testkit/availability";
import { startRedis, type TestRedis } from "@council/testkit/redis";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually, gate, idle, job, untilAborted } from "./fixtures/jobs.ts";
import { type Backend, openBackend, type Store } from "./index.ts";

const HOUR = 3_600_000;
const ODD_KEYS = [
  "",
  "0",
  "wait",
  "a:b",
  "o/r#1@é 😀",
  "nul\0",
  "\u2028",
  Array.from({ length: 300 }, randomUUID).join(),
];

describeWith(["redis"], "on Redis", () => contract(startRedis));
describe("on the embedded store", () => contract(async () => ({ url: null, stop() {} })));

function contract(startServer) {
  const errors = [];
  let server: TestRedis;
  let backend: Backend;
  let store: Store;
  beforeAll(async () => {
    server = await startServer();
    backend = await openBackend({ redisUrl: server.url, dataDir: null, onError: (error) => errors.push(error) });
    store = backend.store;
  });
  afterAll(async () => {
    await backend?.close();
    await server?.stop();
    expect(errors).toEqual([]);
  });

  /** Starts a worker, and returns the data of each run. */
  async function record(queue, run = () => undefined, options = { concurrency: 4 }) {
    const runs = [];
    await backend.work(queue, async (running) => run(running, runs.push(running.data)), options);
    return runs;
  }

  test("values are kept by table, and listed by table", async () => {
    const large = JSON.stringify("é".repeat(300_000));
    await store.put("a", "b:c", "1", HOUR);
    await store.put("a", "large", large, HOUR);
    await store.put("a:b", "c", "2", HOUR);
    await store.put("a:b", "c", "3", HOUR);

    expect(await store.get("a", ["none", "b:c", "large", "b:c"])).toEqual([null, "1", large, "1"]);
    expect(await store.get("a", [])).toEqual([]);
    expect(await store.list("a:b")).toEqual([["c", "3"]]);
    expect(await store.list("unknown")).toEqual([]);
  });

  test("any string is a key of the store", async () => {
    for (const key of ODD_KEYS) await store.put("odd", key, JSON.stringify(key), HOUR);

    expect((await store.list("odd")).sort()).toEqual(ODD_KEYS.map((key) => [key, JSON.stringify(key)]).sort());
  });

  test("of many claims one wins, and all are told which", async () => {
    const held = await Promise.all(["1", "2", "3", "4"].map((value) => store.claim("claims", "key", value, HOUR)));

    expect(held).toEqual(Array(4).fill((await store.get("claims", ["key"]))[0]));
  });

  test("a conditional removal spares another value", async () => {
    await store.put("removals", "guarded", "mine", HOUR);
    await store.put("removals", "plain", "any", HOUR);

    await store.remove("removals", "guarded", "");
    await store.remove("removals", "plain");
    expect(await store.list("removals")).toEqual([["guarded", "mine"]]);
    await store.remove("removals", "guarded", "mine");
    expect(await store.list("removals")).toEqual([]);
  });

  test("counters add up together or not at all", async () => {
    const amounts = Object.entries({ day: 3_000_000_000, refund: -1 });
    await Promise.all(Array.from({ length: 9 }, () => store.add("sums", amounts, HOUR)));
    await expect(store.add("sums", Object.entries({ day: 1, refund: 0.5 }), HOUR)).rejects.toThrow("whole number");

    expect(await store.add("sums", amounts, HOUR)).toEqual([30_000_000_000, -10]);
    expect(await store.get("sums", ["refund"])).toEqual(["-10"]);
  });

  test("an expired entry is gone for every call, and later additions do not lengthen a counter's life", async () => {
    await store.put("brief", "kept", "1", HOUR);
    await store.put("brief", "value", "1", 20.5);
    await store.add("brief", [["counter", 5]], 1000);
    await store.add("brief", [["counter", 5]], HOUR);

    await eventually(async () => expect(await store.list("brief")).toEqual([["kept", "1"]]));
    expect(await store.get("brief", ["value"])).toEqual([null]);
    expect(await store.claim("brief", "value", "2", HOUR)).toBe("2");
    expect(await store.add("brief", [["counter", 1]], HOUR)).toEqual([1]);
    expect(await store.list("brief")).toHaveLength(3);
  });

  test("any string is a job's key, and a second job with it is dropped while the first waits", async () => {
    const keys = [...ODD_KEYS, "\ud800", "\ud801"];
    for (const [index, key] of keys.entries()) await backend.add("keys", { key, name: "job", data: index });
    for (const key of keys) await backend.add("keys", { key, name: "job", data: "dropped" });

    const runs = await record("keys", undefined, { concurrency: 1 });
    await idle(backend, "keys");
    expect(runs).toEqual([...keys.keys()]);
  });

  test("priority 0 runs first, and a dropped job lends only a better priority", async () => {
    await backend.add("order", job("last", { priority: 9 }));
    await backend.add("order", job("lent", { priority: 9 }));
    await backend.add("order", job("middle", { priority: 5 }));
    await backend.add("order", job("first"));
    await backend.add("order", job("lent", { priority: 1 }));
    await backend.add("order", job("first", { priority: 20 }));
    expect((await backend.counts("order")).waiting).toBe(4);

    const runs = await record("order", undefined, { concurrency: 1 });
    await idle(backend, "order");
    expect(runs).toEqual(["first", "lent", "middle", "last"]);
  });

  test("jobs added while their key runs make exactly one more run, after it", async () => {
    const first = gate();
    const runs = await record("follow-up", first.pass);
    await backend.add("follow-up", job("key", { data: 1 }));
    await first.reached;
    await backend.add("follow-up", job("key", { data: 2 }));
    await backend.add("follow-up", job("key", { data: 3 }));
    expect(await backend.counts("follow-up")).toMatchObject({ active: 1, waiting: 0 });

    first.open();
    await idle(backend, "follow-up");
    expect(runs).toEqual([1, 3]);
  });

  test("a job that is put back uses no attempt, and loses no follow-up", async () => {
    const lastAttempts = [];
    const runs = await record("again", async ({ lastAttempt }, count) => {
      lastAttempts.push(lastAttempt);
      if (count === 1) await backend.add("again", job("key", { data: "follow-up" }));
      return count < 7 ? { againInMs: count - 1.5 } : undefined;
    });
    await backend.add("again", job("key"));

    await idle(backend, "again");
    expect(runs).toEqual([...Array(7).fill("key"), "follow-up"]);
    expect(lastAttempts).not.toContain(true);
  });

  test("a throw is tried five times with back-off, then stays on the board and blocks nothing", async () => {
    const queue = backend.bullQueue("failing");
    const attempts = [];
    const runs = await record("failing", ({ data, lastAttempt }) => {
      if (data === "works") return;
      attempts.push(lastAttempt);
      throw new Error("bad \0 bytes \ud800");
    });
    await backend.add("failing", job("key"));
    for (const [index, delay] of [1000, 2000, 4000, 8000].entries()) {
      // On a loaded machine a back-off may run out before it is seen.
      await eventually(async () => {
        if (attempts.length > index + 1) return;
        const [waiting] = await queue.getDelayed();
        expect(waiting).toMatchObject({ attemptsMade: index + 1, delay });
        await waiting.promote();
      });
    }

    await eventually(async () => expect((await backend.counts("failing")).failed).toBe(1));
    expect(attempts).toEqual([false, false, false, false, true]);
    expect(await queue.getFailed()).toMatchObject([{ name: "key", failedReason: "bad ? bytes ?" }]);
    await backend.add("failing", job("key", { data: "works" }));
    await eventually(() => expect(runs).toContain("works"));
  });

  test("a job retried from the board waits for the one that holds its key, even if it was a follow-up", async () => {
    const holder = gate();
    const runs = await record("retried", async ({ data }) => {
      if (data === "first") await backend.add("retried", job("key", { data: "old" }));
      if (data === "holder") await holder.pass();
    });
    await backend.add("retried", job("key", { data: "first" }));
    await idle(backend, "retried");
    await backend.add("retried", job("key", { data: "holder" }));
    await holder.reached;

    const old = (await backend.bullQueue("retried").getCompleted()).find(({ data }) => data === "old");
    await old.retry("completed");
    await eventually(async () => expect(await old.getState()).toBe("unknown"));
    expect(runs).toEqual(["first", "old", "holder"]);

    holder.open();
    await idle(backend, "retried");
    expect(runs).toEqual(["first", "old", "holder", "old"]);
  });

  test("counts tell when a delayed job is due, and leave out a scheduler's next run", async () => {
    const runs = await record("due", ({ data }) => (data === "back" ? { againInMs: 2 * HOUR } : undefined));
    await backend.schedule("due", "sweep", HOUR, "sweep");
    await idle(backend, "due");
    expect(runs).toEqual(["sweep"]);
    expect(await backend.counts("due")).toEqual({ waiting: 0, active: 0, delayed: 0, failed: 0, nextDueInMs: null });

    await backend.add("due", job("later", { delayMs: 3 * HOUR }));
    await backend.add("due", job("back"));
    await eventually(async () => expect((await backend.counts("due")).delayed).toBe(2));
    expect((await backend.counts("due")).nextDueInMs / HOUR).toBeCloseTo(2, 1);
  });

  test("a schedule that the store already has still runs now", async () => {
    const runs = await record("restart");
    await backend.schedule("restart", "sweep", HOUR, "before");
    await idle(backend, "restart");
    await backend.schedule("restart", "sweep", HOUR, "after");

    await idle(backend, "restart");
    expect(runs).toEqual(["before", "after"]);
  });

  test("a schedule repeats, and comes back after it is removed", async () => {
    const runs = await record("repeating");
    await backend.schedule("repeating", "sweep", 300, {});
    await eventually(() => expect(runs.length).toBeGreaterThan(1));

    await backend.bullQueue("repeating").removeJobScheduler("sweep");
    const before = runs.length;
    await eventually(() => expect(runs.length).toBeGreaterThan(before + 2));
  });

  test("global concurrency holds across workers, and finished jobs are trimmed", async () => {
    let active = 0;
    let most = 0;
    async function run() {
      most = Math.max(most, ++active);
      await sleep(10);
      active--;
    }
    await Promise.all(Array.from({ length: 110 }, (_, index) => backend.add("seat-haiku", job(`${index}`))));
    const options = { concurrency: 2, globalConcurrency: 3 };
    const runs = [await record("seat-haiku", run, options), await record("seat-haiku", run, options)];

    await idle(backend, "seat-haiku");
    expect(new Set(runs.flat()).size).toBe(110);
    expect(most).toBeLessThanOrEqual(3);
    expect(await backend.bullQueue("seat-haiku").getCompletedCount()).toBe(100);
  });

  // Last, because it ends the workers.
  test("a drain lets quick jobs finish, and hands back slow and deaf ones with their attempts", async () => {
    const quick = gate();
    const behaviour = { quick: quick.pass, slow: untilAborted, deaf: () => new Promise(() => {}) };
    const started = {};
    const run = async (running) => {
      await running.assertHeld();
      started[running.data] = running;
      return behaviour[running.data](running);
    };
    const runs = await record("drained", run);
    for (const key of Object.keys(behaviour)) await backend.add("drained", job(key));
    await eventually(() => expect(Object.keys(started)).toHaveLength(3));

    const drained = backend.drain(200);
    quick.open();
    await backend.add("drained", job("late"));
    await drained;

    const waiting = await backend.bullQueue("drained").getWaiting();
    expect(Object.fromEntries(waiting.map((each) => [each.data, each.attemptsMade]))).toEqual({
      slow: 0,
      deaf: 0,
      late: 0,
    });
    expect(runs).not.toContain("late");
    await expect(started.deaf.assertHeld()).rejects.toThrow("stopping");
  });
}
