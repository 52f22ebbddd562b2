import type { JobOutcome, RunningJob } from "@council/queue";
import { nudge, seatKey, wakeJob } from "@council/records";
import { pullKey } from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { takeMergeTurn } from "./turns.ts";

const TURN_POLL_MS = 100;

export async function runWakeJob(context: VerdictContext, job: RunningJob): Promise<JobOutcome> {
  const { records, queue } = context;
  const { repo, number, base, seats } = wakeJob.parse(job.data);
  const ref = { repo, number };
  if (seats !== undefined) {
    const orders = await records.orders.getMany(seats.map((seat) => seatKey(seat, ref)));
    if (orders.every((order) => order === null)) return undefined;
  }
  // Taking the turn here spares the forge a whole read of every pull request in the line, after every merge.
  if (base !== undefined && !(await records.merged.get(pullKey(ref)))) {
    if (!(await takeMergeTurn(context, { ...ref, base }))) return { againInMs: TURN_POLL_MS };
  }
  await nudge(queue, ref, "urgent");
  return undefined;
}
