import { randomUUID } from "node:crypto";
import { type DefaultJobOptions, Queue } from "bullmq";
import type { NewJob, QueueClient, QueueCounts, Store } from "./backend.ts";
import { digest } from "./digest.ts";
import type { Driver } from "./driver.ts";

const HOUR_SECONDS = 3600;

const JOB_DEFAULTS = {
  attempts: 5,
  backoff: { type: "exponential", delay: 1000 },
  removeOnComplete: { count: 100, age: HOUR_SECONDS },
  // Long enough to be found on the board after a week away.
  removeOnFail: { count: 500, age: 7 * 24 * HOUR_SECONDS },
} satisfies DefaultJobOptions;

/** Nothing reads BullMQ's event stream, and it cannot be switched off. */
const EVENTS_KEPT = 100;

export interface BullClient extends QueueClient {
  bullQueue(queue: string): Queue;
  /** Like `add`, for a key that is already a digest. */
  addDigested(queue: string, job: NewJob): Promise<void>;
}

export function createClient(driver: Driver): BullClient {
  const queues = new Map<string, Queue>();

  function bullQueue(name: string): Queue {
    const known = queues.get(name);
    if (known) return known;
    const options = {
      connection: driver.queueConnection,
      defaultJobOptions: JOB_DEFAULTS,
      streams: { events: { maxLen: EVENTS_KEPT } },
      // A queue whose version check meets a lost connection stays broken for good. Workers still check.
      skipVersionCheck: true,
    };
    const queue: Queue = new Queue(name, options, driver.factory);
    queue.on("error", driver.report);
    queues.set(name, queue);
    return queue;
  }

  function addDigested(queue: string, job: NewJob): Promise<void> {
    return driver.call(() => addJob(bullQueue(queue), job));
  }

  return {
    store: guardStore(driver),
    bullQueue,
    addDigested,
    add: (queue, job) => addDigested(queue, { ...job, key: digest(job.key) }),
    counts: (queue) => driver.call(() => countJobs(driver, bullQueue(queue))),
    reachable: () =>
      driver.call(driver.ping).then(
        () => true,
        () => false,
      ),
    async close(): Promise<void> {
      await Promise.allSettled([...queues.values()].map((queue) => queue.close()));
      await driver.close();
    },
  };
}

async function addJob(queue: Queue, { key, name, data, priority = 0, delayMs = 0 }: NewJob): Promise<void> {
  // BullMQ's own ids start again at 1 in an emptied Redis, where they would name jobs that are still running.
  const jobId = randomUUID();
  const added = await queue.add(name, data, {
    jobId,
    priority,
    delay: Math.max(0, Math.ceil(delayMs)),
    deduplication: { id: key, keepLastIfActive: true },
  });
  if (added.id === undefined || added.id === jobId) return;
  const holder = await queue.getJob(added.id);
  if (holder && priority < holder.priority) await holder.changePriority({ priority });
}

async function countJobs(driver: Driver, queue: Queue): Promise<QueueCounts> {
  const [counts, { scheduled, firstDueAt }] = await Promise.all([
    queue.getJobCounts("waiting", "prioritized", "active", "delayed", "failed"),
    driver.delays(queue),
  ]);
  const { waiting = 0, prioritized = 0, active = 0, delayed = 0, failed = 0 } = counts;
  return {
    waiting: waiting + prioritized,
    active,
    delayed: Math.max(0, delayed - scheduled),
    failed,
    nextDueInMs: firstDueAt === null ? null : Math.max(0, firstDueAt - Date.now()),
  };
}

/** Checks come first because a Redis script that fails half-way is not undone. */
function guardStore({ store, call }: Driver): Store {
  return {
    get: async (table, keys) => (keys.length === 0 ? [] : call(() => store.get(table, keys))),
    list: (table) => call(() => store.list(table)),
    put: (table, key, value, ttlMs) => call(() => store.put(table, key, value, lifetime(ttlMs))),
    claim: (table, key, value, ttlMs) => call(() => store.claim(table, key, value, lifetime(ttlMs))),
    remove: (table, key, ifValue) => call(() => store.remove(table, key, ifValue)),
    async add(table, amounts, ttlMs): Promise<number[]> {
      for (const [, amount] of amounts) assertWhole(amount);
      return call(() => store.add(table, amounts, lifetime(ttlMs)));
    },
  };
}

function lifetime(ttlMs: number): number {
  const whole = Math.max(1, Math.ceil(ttlMs));
  assertWhole(whole);
  return whole;
}

function assertWhole(number: number): void {
  if (!Number.isSafeInteger(number)) throw new RangeError(`The store needs a whole number, not ${number}.`);
}
