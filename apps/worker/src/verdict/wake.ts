import type { JobOutcome, RunningJob } from "@council/queue";
import { nudge, seatKey, wakeJob } from "@council/records";
import type { VerdictContext } from "../context.ts";
import { baseKey, LOST_TURN_MS, nudgeIfTurn } from "../merge-turn.ts";

export async function runWakeJob(context: VerdictContext, job: RunningJob): Promise<JobOutcome> {
  const { records, queue } = context;
  const { repo, number, base, seats } = wakeJob.parse(job.data);
  const ref = { repo, number };
  if (base !== undefined) {
    const inLine = (await records.line(baseKey({ ...ref, base })).get(`${number}`)) !== null;
    return inLine && !(await nudgeIfTurn(context, { ...ref, base })) ? { againInMs: LOST_TURN_MS } : undefined;
  }
  const orders = seats === undefined ? null : await records.orders.getMany(seats.map((seat) => seatKey(seat, ref)));
  if (orders === null || orders.some((order) => order !== null)) await nudge(queue, ref, "urgent");
  return undefined;
}
