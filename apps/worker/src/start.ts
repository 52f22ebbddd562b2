import type { Backend } from "@council/queue";
import { HOUR_MS, seatQueue, VERDICT_QUEUE, WAKE_QUEUE } from "@council/records";
import type { SeatContext, VerdictContext, WorkerContext } from "./context.ts";
import { runSeatJob } from "./seat/job.ts";
import { runVerdictJob } from "./verdict/job.ts";
import { sittingOf } from "./verdict/sitting.ts";
import { runWakeJob } from "./verdict/wake.ts";

/** After the store is emptied, nothing merges until the next announcement. */
const ANNOUNCE_MS = 3_000;
/**
 * An emptied store has forgotten who is in the middle of a write. No seat is asked, and no vote concluded, while a
 * seat's account is unknown, so keeping quiet for this long lets those writes land and be seen.
 */
const QUIET_AFTER_EMPTYING_MS = 5_000;
/** Verdict jobs mostly wait on the forge. More at once would only queue there. */
const VERDICT_CONCURRENCY = 8;

/** Runs `task` now and on every period, until `stopping`. A run that fails is logged, and the next one tries again. */
async function repeat(
  { log }: Pick<WorkerContext, "log">,
  everyMs: number,
  stopping: AbortSignal,
  task: () => Promise<void>,
): Promise<void> {
  const run = (): Promise<void> => task().catch((error: Error) => log.debug({ err: error }, "a periodic task failed"));
  const timer = setInterval(run, everyMs).unref();
  stopping.addEventListener("abort", () => clearInterval(timer));
  await run();
}

export async function startVerdict(context: VerdictContext, backend: Backend, stopping: AbortSignal): Promise<void> {
  const sitting = sittingOf(context);
  await repeat(context, ANNOUNCE_MS, stopping, () => context.records.sitting.put("council", sitting));
  await Promise.all([
    backend.work(VERDICT_QUEUE, (job) => runVerdictJob(context, sitting, job), { concurrency: VERDICT_CONCURRENCY }),
    backend.work(WAKE_QUEUE, (job) => runWakeJob(context, job), { concurrency: VERDICT_CONCURRENCY }),
  ]);
}

export async function startSeat(context: SeatContext, backend: Backend, stopping: AbortSignal): Promise<void> {
  const { seat, account, caps, records } = context;
  let started = false;
  let missingSince: number | null = null;
  await repeat(context, ANNOUNCE_MS, stopping, async () => {
    const isMissing = started && (await records.announcements.get(seat.name)) === null;
    missingSince = isMissing ? (missingSince ?? Date.now()) : null;
    if (missingSince !== null && Date.now() - missingSince < QUIET_AFTER_EMPTYING_MS) return;
    await records.announcements.put(seat.name, {
      account,
      family: seat.family,
      model: seat.model,
      caps,
      at: Date.now(),
    });
    // A new worker may have a new key, so only a pause that the vendor timed outlives the old one.
    const pause = started ? null : await records.pauses.get(seat.name);
    if (pause?.byVendor === false) await records.pauses.remove(seat.name, pause);
    started = true;
  });
  const options = {
    concurrency: Math.min(seat.workerConcurrency, seat.concurrency),
    globalConcurrency: seat.concurrency,
  };
  await backend.work(seatQueue(seat.name), (job) => runSeatJob(context, job), options);
}

export function keepGitCacheTrimmed(context: Pick<WorkerContext, "git" | "log">, stopping: AbortSignal): void {
  void repeat(context, 6 * HOUR_MS, stopping, () => context.git.trim());
}
