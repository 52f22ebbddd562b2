import type { JobOutcome, RunningJob } from "@council/queue";
import { nudge, seatKey, wakeJob } from "@council/records";
import type { VerdictContext } from "../context.ts";
import { LOST_TURN_MS, offerTurn } from "../merge-turn.ts";
import { resumeLine } from "./line-pause.ts";

export async function runWakeJob(context: VerdictContext, job: RunningJob): Promise<JobOutcome> {
  const { records, queue } = context;
  const { repo, number, base, pausedAt, seats } = wakeJob.parse(job.data);
  const ref = { repo, number };
  if (base !== undefined) {
    if (pausedAt !== undefined) return resumeLine(context, { repo, base }, pausedAt);
    return (await offerTurn(context, { repo, base })) ? { againInMs: LOST_TURN_MS } : undefined;
  }
  const orders = seats === undefined ? null : await records.orders.getMany(seats.map((seat) => seatKey(seat, ref)));
  if (orders === null || orders.some((order) => order !== null)) await nudge(queue, ref, "urgent");
  return undefined;
}
