import { once } from "node:events";
import { createServer } from "node:net";
import { describeWith } from "@council/testkit/availability";
import { startRedis, type TestRedis } from "@council/testkit/redis";
import { Redis } from "ioredis";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { createBackend } from "../bull-backend.ts";
import { startStuckWorker } from "../fixtures/child.ts";
import { eventually, gate, idle, job, untilAborted } from "../fixtures/jobs.ts";
import { openBackend, openClient, StoreUnreachableError } from "../index.ts";
import { openRedisDriver } from "./driver.ts";

const HOUR = 3_600_000;

describeWith(["redis"], "faults on Redis", () => {
  let redis: TestRedis;
  let errors: Error[];
  beforeEach(async () => {
    redis = await startRedis();
    errors = [];
    return redis.stop;
  });

  const options = (redisUrl = redis.url) => ({ redisUrl, dataDir: null, onError: (error) => errors.push(error) });

  async function open({ lockMs } = {}) {
    const backend = lockMs
      ? createBackend(await openRedisDriver(redis.url, () => {}), lockMs)
      : await openBackend(options());
    onTestFinished(backend.close);
    return backend;
  }

  function connect() {
    const admin = new Redis(redis.url).on("error", () => {});
    onTestFinished(() => admin.disconnect());
    return admin;
  }

  async function expectCallsToFail(backend) {
    const calls = [backend.add("verdict", job("refused")), backend.counts("verdict"), backend.store.get("a", ["b"])];
    await Promise.all(calls.map((call) => expect(call).rejects.toThrow(StoreUnreachableError)));
    expect(await backend.reachable()).toBe(false);
  }

  test("a service starts while Redis is down, and resumes after an outage and after Redis is emptied", async () => {
    await redis.pause();
    const backend = await open();
    const runs = [];
    const run = async ({ data }) => void runs.push(data);
    for (const queue of ["verdict", "producer"])
      await backend.work(queue, run, { concurrency: 2, globalConcurrency: 3 });
    await backend.schedule("producer", "sweep", HOUR, "sweep");
    await expectCallsToFail(backend);
    expect(errors).toEqual([expect.any(StoreUnreachableError)]);

    await redis.resume();
    await eventually(() => expect(runs).toEqual(["sweep"]));
    await idle(backend, "producer");
    await redis.pause();
    await expectCallsToFail(backend);
    await redis.resume();
    await eventually(() => backend.add("verdict", job("after the outage")));
    await idle(backend, "verdict");
    await redis.flush();

    await eventually(() => expect(runs).toEqual(["sweep", "after the outage", "sweep"]));
    await eventually(async () => expect(await backend.bullQueue("verdict").getGlobalConcurrency()).toBe(3));
    expect(errors.length).toBeLessThan(6);
  });

  test("calls fail while Redis is frozen, and a drain still ends", async () => {
    const backend = await open();
    await backend.work("verdict", untilAborted, { concurrency: 1 });
    await connect().client("PAUSE", 60_000);

    await Promise.all([expectCallsToFail(backend), backend.drain(0)]);
  });

  test("a command says plainly that Redis is down or silent, and keeps the password to itself", async () => {
    const client = await openClient(options());
    expect([client.throughService, await client.reachable()]).toEqual([false, true]);
    await client.close();
    await redis.pause();
    const silent = createServer(() => {})
      .listen(0, "127.0.0.1")
      .unref();
    await once(silent, "listening");
    onTestFinished(() => void silent.close());

    await expect(openClient(options(redis.url.replace("//", "//:secret@")))).rejects.toThrow(
      /^Cannot reach Redis at 127\.0\.0\.1:\d+ \(ECONNREFUSED\)\. Start it, or correct REDIS_URL\.$/,
    );
    await expect(openClient(options(`redis://127.0.0.1:${silent.address().port}`))).rejects.toThrow("(no answer)");
  });

  test("a job whose workers are killed or frozen runs again with all its attempts, and the frozen one stops", async () => {
    const backend = await open({ lockMs: 1000 });
    await backend.add("verdict", job("key"));
    for (let kills = 0; kills < 2; kills++) {
      const killed = startStuckWorker(redis.url);
      await killed.said("running");
      await killed.kill();
    }
    const frozen = startStuckWorker(redis.url);
    await frozen.said("running");
    frozen.signal("SIGSTOP");

    await backend.work("verdict", async () => undefined, { concurrency: 1 });
    await idle(backend, "verdict");
    frozen.signal("SIGCONT");

    await frozen.said("aborted and refused");
    expect(await backend.bullQueue("verdict").getCompleted()).toMatchObject([{ data: "key", attemptsMade: 1 }]);
  });

  test("once Redis is emptied a running job may not write, though its successor may", async () => {
    const backend = await open();
    const held = gate();
    const runs = [];
    await backend.work("verdict", (running) => held.pass(runs.push(running)), { concurrency: 2 });
    await backend.add("verdict", job("key"));
    await held.reached;
    await runs[0].assertHeld();

    await redis.flush();
    await backend.add("verdict", job("key"));
    await eventually(() => expect(runs).toHaveLength(2));

    await expect(runs[0].assertHeld()).rejects.toThrow("lost the job's lock");
    await runs[1].assertHeld();
    expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    held.open();
  });

  test("a job that is cut off from Redis for a whole lock is aborted, and runs again afterwards", async () => {
    const backend = await open({ lockMs: 1000 });
    const runs = [];
    const run = async (running) => (runs.push(running) === 1 ? untilAborted(running) : undefined);
    await backend.work("verdict", run, { concurrency: 1 });
    await backend.add("verdict", job("key"));
    await eventually(() => expect(runs).toHaveLength(1));

    await redis.pause();
    await eventually(() => expect(runs[0].signal.aborted).toBe(true));
    await redis.resume();

    await idle(backend, "verdict");
    expect(await backend.bullQueue("verdict").getCompleted()).toMatchObject([{ attemptsMade: 1 }]);
  });

  test("eleven workers need thirteen connections, and a close leaves none", async () => {
    const admin = connect();
    const connections = async () => (await admin.client("LIST")).trim().split("\n").length - 1;
    const backend = await open();
    for (let seat = 0; seat < 11; seat++) await backend.work(`seat-${seat}`, untilAborted, { concurrency: 4 });

    await eventually(async () => expect(await connections()).toBe(13));
    await backend.close();
    await eventually(async () => expect(await connections()).toBe(0));
  });

  test("expired entries leave nothing behind", async () => {
    const admin = connect();
    const { store } = await open();
    await store.put("busy", "kept", "1", HOUR);
    for (const table of ["busy", "abandoned"]) await store.put(table, "brief", "1", 10);

    await eventually(async () => expect(await admin.dbsize()).toBe(2));
    await store.put("busy", "kept", "2", HOUR);
    expect(await admin.zrange("council:store:busy", 0, -1)).toEqual(["kept"]);
  });
});
