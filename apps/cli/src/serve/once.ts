import { setTimeout as sleep } from "node:timers/promises";
import type { QueueClient, QueueCounts } from "@council/queue";
import { openRecords, queueNames, type Records, SWEEP_QUEUE, sweep, VERDICT_QUEUE, WAKE_QUEUE } from "@council/records";
import { pullKey, type SeatName } from "@council/rules";
import { nameList } from "@council/wording/reasons";

const POLL_MS = 50;
/** Queues are counted one after another, so a job on its way from one to the next can be missed once. */
const QUIET_POLLS = 3;
/** Back-offs grow, so this allows a fault its first few retries and leaves the rest to the next run. */
const SOON_MS = 2_500;
/** All the time that one run spends doing nothing but wait for retries. */
const PATIENCE_MS = 20_000;

type Counts = Map<string, QueueCounts>;

async function countAll(queue: QueueClient, seats: SeatName[]): Promise<Counts> {
  return new Map(await Promise.all(queueNames(seats).map(async (name) => [name, await queue.counts(name)] as const)));
}

function dueTimes(counts: Counts): number[] {
  return [...counts.values()].flatMap(({ nextDueInMs }) => nextDueInMs ?? []);
}

/** Wakes are the council's own short waits, such as the one for late checks. */
function isWorking(counts: Counts): boolean {
  return [...counts].some(
    ([name, { waiting, active, delayed }]) => waiting + active + (name === WAKE_QUEUE ? delayed : 0) > 0,
  );
}

async function retryIsNear(records: Records, counts: Counts, patienceMs: number): Promise<boolean> {
  const due = dueTimes(counts);
  if (due.length === 0 || patienceMs <= 0) return false;
  if (Math.min(...due) <= SOON_MS) return true;
  return [...(await records.pauses.list()).values()].some(({ until }) => until - Date.now() <= patienceMs);
}

/** Whatever the run leaves undone that is the council's to do. Waiting for a person or a check is no fault. */
async function faultsOf(records: Records, before: Counts, after: Counts): Promise<string[]> {
  const faults: string[] = [];
  const unanswered = new Map<SeatName, { pulls: string[]; note: string | null }>();
  const repos = await records.repos.list();
  for (const [repo, { error }] of repos) {
    if (error !== null) faults.push(`Cannot sweep ${repo} (${error}). Check TIME_REPOS, and the clerk's access.`);
    for (const summary of (await records.summaries(repo).list()).values()) {
      if (summary.state === "error") faults.push(`${pullKey(summary)}: ${summary.reason}`);
      for (const { seat, note } of summary.seats.filter(({ is }) => is === "asked")) {
        const known = unanswered.get(seat) ?? { pulls: [], note };
        known.pulls.push(pullKey(summary));
        unanswered.set(seat, known);
      }
    }
  }
  for (const [seat, { pulls, note }] of unanswered) {
    faults.push(`The seat ${seat} has not answered on ${nameList(pulls)}${note === null ? "." : `: ${note}`}`);
  }
  if (faults.length > 0) return faults;
  const failures = [SWEEP_QUEUE, VERDICT_QUEUE].flatMap((name) => {
    const { delayed = 0, failed = 0 } = after.get(name) ?? {};
    return delayed > 0 || failed > (before.get(name)?.failed ?? 0) ? [`A ${name} job failed. The log says why.`] : [];
  });
  if (failures.length > 0 || repos.size > 0) return failures;
  return ["TIME_REPOS matches no repository that the clerk can see. Check its spelling, and the clerk's access."];
}

/** Sweeps, and waits until there is nothing more to do. Returns what went wrong. */
export async function sweepUntilIdle(queue: QueueClient, seats: SeatName[], stopping: AbortSignal): Promise<string[]> {
  const records = openRecords(queue.store);
  const before = await countAll(queue, seats);
  // What the last run left gets another try, since its cause may have been put right.
  const leftoversDueAt = Date.now() + Math.max(0, ...dueTimes(before).filter((inMs) => inMs <= PATIENCE_MS));
  await sweep(queue, null);
  let counts = before;
  let patienceMs = PATIENCE_MS;
  for (let quiet = 0; quiet < QUIET_POLLS && !stopping.aborted; ) {
    await sleep(POLL_MS);
    counts = await countAll(queue, seats);
    const working = isWorking(counts) || Date.now() < leftoversDueAt;
    if (!working) patienceMs -= POLL_MS;
    quiet = working || (await retryIsNear(records, counts, patienceMs)) ? 0 : quiet + 1;
  }
  return faultsOf(records, before, counts);
}
