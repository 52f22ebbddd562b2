import { once } from "node:events";
import { createRedisBackend, type Queue } from "bullmq";
import { Redis, type RedisOptions } from "ioredis";
import { CALL_DEADLINE_MS, waitAtMost, within } from "../deadline.ts";
import type { Delays, Driver } from "../driver.ts";
import { StoreUnreachableError } from "../errors.ts";
import { createRedisStore } from "./store.ts";

/** Room for a TLS handshake with a distant server. A refused connection ends the wait at once. */
const FIRST_CONNECTION_MS = 2000;

const SHARED_OPTIONS = {
  retryStrategy: (attempt: number): number => Math.min(attempt * 100, 1000),
  // After a failover the old address may belong to a replica.
  reconnectOnError: (error: Error): boolean => error.message.startsWith("READONLY"),
  // Finds a connection that died without a word. It must outlast BullMQ's longest blocking read, 10 s.
  socketTimeout: 15_000,
  // A frozen server never answers the goodbye.
  disconnectTimeout: 100,
} satisfies RedisOptions;

/** Nothing is held back or sent again: the caller has been told of the failure, and a counter must not add twice. */
const CALLER_OPTIONS = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
} satisfies RedisOptions;

/** BullMQ scores a delayed job as its due time times this, plus a sequence number. */
const DELAYED_SCORE_SCALE = 4096;

const DELAYS_SCRIPT = `
local scheduled, nextRuns = 0, {}
for _, name in ipairs(redis.call('ZRANGE', KEYS[2], 0, -1)) do
  local id = 'repeat:' .. name .. ':' .. redis.call('ZSCORE', KEYS[2], name)
  nextRuns[id] = true
  if redis.call('ZSCORE', KEYS[1], id) then scheduled = scheduled + 1 end
end
for _, id in ipairs(redis.call('ZRANGE', KEYS[1], 0, scheduled)) do
  if not nextRuns[id] then return {scheduled, redis.call('ZSCORE', KEYS[1], id)} end
end
return {scheduled}`;

/** Two connections serve the whole process, and BullMQ adds one for each worker to block on. */
export async function openRedisDriver(url: string, onError: (error: Error) => void): Promise<Driver> {
  const redis = new Redis(url, { ...SHARED_OPTIONS, ...CALLER_OPTIONS });
  let patient: Redis | undefined;
  const { host, port, path } = redis.options;
  let cause = "no answer";
  let closed = false;

  function unreachable(why: string): StoreUnreachableError {
    const address = path ?? `${host}:${port}`;
    return new StoreUnreachableError(`Cannot reach Redis at ${address} (${why}). Start it, or correct REDIS_URL.`);
  }

  function isConnected(): boolean {
    return redis.status === "ready" && redis.stream.writable;
  }

  function report(error: Error): void {
    if (!closed) onError(isConnected() ? error : unreachable(cause));
  }

  async function call<T>(work: () => Promise<T>): Promise<T> {
    if (!isConnected()) throw unreachable(cause);
    try {
      return await within(CALL_DEADLINE_MS, work(), () => {
        throw unreachable("no answer");
      });
    } catch (error) {
      throw isConnected() ? error : unreachable(cause);
    }
  }

  redis.on("error", (error: NodeJS.ErrnoException) => {
    cause = error.code ?? error.message;
    report(error);
  });
  redis.on("ready", () => {
    cause = "connection lost";
  });
  await waitAtMost(FIRST_CONNECTION_MS, once(redis, "ready"));

  return {
    store: createRedisStore(redis),
    factory: createRedisBackend,
    queueConnection: redis,
    workerConnection(): Redis {
      // Workers sit out an outage. Not `lazyConnect`: with it, BullMQ gives up for good if the first try fails.
      patient ??= new Redis(url, { ...SHARED_OPTIONS, maxRetriesPerRequest: null }).on("error", report);
      return patient;
    },
    call,
    report,
    ping: () => redis.ping(),
    delays: (queue) => readDelays(redis, queue),
    async close(): Promise<void> {
      closed = true;
      redis.disconnect();
      patient?.disconnect();
    },
  };
}

async function readDelays(redis: Redis, queue: Queue): Promise<Delays> {
  const reply = await redis.eval(DELAYS_SCRIPT, 2, queue.toKey("delayed"), queue.toKey("repeat"));
  const [scheduled, score] = reply as [number, string?];
  return { scheduled, firstDueAt: score === undefined ? null : Math.floor(Number(score) / DELAYED_SCORE_SCALE) };
}
