import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { describeWith } from "./availability.ts";
import { startRedis } from "./redis.ts";

async function ask(url, command, ...args) {
  const client = new Redis(url, { retryStrategy: null }).on("error", () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

describeWith(["redis"], "the test Redis", () => {
  test("keeps its address and data over a pause, and loses the data to a flush", async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await ask(redis.url, "SET", "kept", "yes");

    await redis.pause();
    await expect(ask(redis.url, "PING")).rejects.toThrow();
    await redis.resume();
    expect(await ask(redis.url, "GET", "kept")).toBe("yes");

    await redis.flush();
    expect(await ask(redis.url, "GET", "kept")).toBeNull();
  });
});
