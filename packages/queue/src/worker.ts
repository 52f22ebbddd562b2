import { once } from "node:events";
import { DelayedError, type Job, WaitingError, Worker } from "bullmq";
import type { JobOutcome, RunningJob } from "./backend.ts";
import type { BullClient } from "./client.ts";
import { CALL_DEADLINE_MS, waitAtMost } from "./deadline.ts";
import type { Driver } from "./driver.ts";
import { asError } from "./errors.ts";
import { type Lease, startLease } from "./lease.ts";

/** A stall check runs four times per lock, and may miss a turn: a killed worker's job is back within 1.5 locks. */
const STALL_CHECKS_PER_LOCK = 4;
/** Far more kills than redeploys deal one job, yet a job that itself crashes its worker does fail in the end. */
const MAX_STALLS = 50;
/** For an aborted job to end its child processes. One that takes longer is handed back all the same. */
const WIND_DOWN_MS = 2000;
const RECONNECT_DELAY_MS = 500;

export interface WorkerPlan {
  queue: string;
  run(job: RunningJob): Promise<JobOutcome>;
  concurrency: number;
  lockMs: number;
}

export interface QueueWorker {
  ready(): Promise<void>;
  drain(graceMs: number): Promise<void>;
}

export function startWorker(driver: Driver, client: BullClient, plan: WorkerPlan): QueueWorker {
  const { queue, concurrency, lockMs } = plan;
  const leases = new Set<Lease>();
  const options = {
    connection: driver.workerConnection(),
    concurrency,
    lockDuration: lockMs,
    skipLockRenewal: true,
    stalledInterval: lockMs / STALL_CHECKS_PER_LOCK,
    maxStalledCount: MAX_STALLS,
    runRetryDelay: RECONNECT_DELAY_MS,
  };
  const worker: Worker = new Worker(queue, processJob, options, driver.factory);
  worker.on("error", driver.report);

  async function processJob(job: Job, token = ""): Promise<void> {
    await replaceIfStray(job, token);
    if (worker.closing) return handBack(job, token);
    const lease = startLease(() => extendLock(job, token), lockMs);
    leases.add(lease);
    let outcome: JobOutcome;
    try {
      outcome = await runUnderLease(plan, job, lease);
    } catch (thrown) {
      if (!lease.signal.aborted) throw storable(asError(thrown));
    } finally {
      lease.end();
      leases.delete(lease);
    }
    if (lease.signal.aborted) return handBack(job, token);
    if (!outcome) return;
    await job.moveToDelayed(Date.now() + Math.ceil(outcome.againInMs), token);
    throw new DelayedError();
  }

  /** A retry from the board bypasses the key. Such a job is added afresh, so that the key's rules apply to it. */
  async function replaceIfStray(job: Job, token: string): Promise<void> {
    const key = job.deduplicationId;
    if (!key || (await worker.getBackend().getDeduplicationJobId(key)) === job.id) return;
    await client.addDigested(queue, { key, name: job.name, data: job.data, priority: job.priority });
    // It must not complete or fail: BullMQ would then start the key's follow-up beside the job that holds the key.
    await job.moveToDelayed(Date.now() + lockMs, token);
    await job.remove().catch(driver.report);
    throw new DelayedError();
  }

  async function extendLock({ id = "" }: Job, token: string): Promise<boolean> {
    return (await driver.call(() => client.bullQueue(queue).getBackend().extendLock(id, token, lockMs))) === 1;
  }

  return {
    ready: () => worker.waitUntilReady(),
    async drain(graceMs): Promise<void> {
      const closed = worker.close();
      if (leases.size > 0) await waitAtMost(graceMs, closed);
      const windDownMs = leases.size > 0 ? WIND_DOWN_MS : 0;
      for (const lease of leases) lease.abort(new Error("The service is stopping."));
      await waitAtMost(windDownMs + CALL_DEADLINE_MS, closed);
      // While Redis is away, BullMQ's own close never ends.
      await waitAtMost(CALL_DEADLINE_MS, worker.getBackend().close(true));
    },
  };
}

async function runUnderLease(plan: WorkerPlan, job: Job, lease: Lease): Promise<JobOutcome> {
  const { signal, assertHeld } = lease;
  const aborted = once(signal, "abort");
  const lastAttempt = job.attemptsMade + 1 >= (job.opts.attempts ?? 1);
  const running = plan.run({ data: job.data, lastAttempt, signal, assertHeld });
  return Promise.race([running, aborted.then(() => waitAtMost(WIND_DOWN_MS, running)).then(() => undefined)]);
}

async function handBack(job: Job, token: string): Promise<never> {
  // This is refused when the lock is gone, and then the stall check has the job.
  await job.moveToWait(token).catch(() => undefined);
  throw new WaitingError();
}

/** PostgreSQL refuses NUL and half a surrogate pair, and a failure that cannot be recorded would never count. */
function storable({ message, stack = message }: Error): Error {
  const unstorable = /[\0\p{Surrogate}]/gu;
  return Object.assign(new Error(message.replace(unstorable, "?")), { stack: stack.replace(unstorable, "?") });
}
