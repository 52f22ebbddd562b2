import { setTimeout as sleep } from "node:timers/promises";
import type { QueueClient } from "@council/queue";
import { openRecords, queueNames, sweep, WAKE_QUEUE } from "@council/records";
import type { SeatName } from "@council/rules";

const POLL_MS = 50;
/** Queues are counted one after another, so a job on its way from one to the next can be missed once. */
const QUIET_POLLS = 3;
/** Long enough for a job's retries. A seat that is paused for longer is left to the next run. */
const RETRY_PATIENCE_MS = 20_000;

/** Sweeps, and waits until there is nothing more to do. Returns what went wrong. */
export async function sweepUntilIdle(queue: QueueClient, seats: SeatName[], stopping: AbortSignal): Promise<string[]> {
  const names = queueNames(seats);
  const count = (): Promise<Awaited<ReturnType<QueueClient["counts"]>>[]> =>
    Promise.all(names.map((name) => queue.counts(name)));
  const before = await count();
  await sweep(queue, null);
  let counts = before;
  let firstLull: number | null = null;
  for (let quiet = 0; quiet < QUIET_POLLS && !stopping.aborted; ) {
    await sleep(POLL_MS);
    counts = await count();
    const working = counts.some(({ waiting, active }) => waiting + active > 0);
    if (!working) firstLull ??= Date.now();
    const patient = firstLull !== null && Date.now() - firstLull < RETRY_PATIENCE_MS;
    const expecting = counts.some(({ delayed }, index) => delayed > 0 && (patient || names[index] === WAKE_QUEUE));
    quiet = working || expecting ? 0 : quiet + 1;
  }
  const records = openRecords(queue.store);
  return [
    ...[...(await records.repos.list())].flatMap(([repo, { error }]) => (error === null ? [] : [`${repo}: ${error}`])),
    ...[...(await records.pauses.list())].map(([seat, { message }]) => `The seat ${seat} is paused: ${message}`),
    ...names.flatMap((name, index) =>
      (counts[index]?.failed ?? 0) > (before[index]?.failed ?? 0) ? [`A ${name} job failed; the log says why.`] : [],
    ),
  ];
}
