// One pull request at a time, on a forge that has gone quiet.

import { bareMerge, bareReview } from "./bare.ts";
import type { Branch } from "./checkout.ts";
import { type Delivery, isOpening } from "./inbox.ts";
import { assertApproved, assertMerged, openPull, type Pull, turnGreen } from "./pulls.ts";
import type { Stage } from "./stage.ts";
import type { Call } from "./tap.ts";
import { isMerge, isReview, timelineTable } from "./traffic.ts";

/** `direct` is the bare script started as the forge answers. `woken` is the same, started by a webhook to the inbox. */
export type Side = "council" | "direct" | "woken";

export interface Round {
  pull: Pull;
  /** From the answer to the call that opens the pull request or turns it green, to the answer to the last write. */
  ms: number;
  /** Those that began no later than the last write. */
  calls: Call[];
  timeline: string;
}

/** Has the bare script act on a delivery. A failure shows as a write that never comes. */
function wakeOn({ inbox }: Stage, fits: (delivery: Delivery) => boolean, act: (body: string) => Promise<void>): void {
  inbox.onDelivery = (delivery): void => {
    if (fits(delivery)) act(delivery.body).catch(console.error);
  };
}

async function ended(stage: Stage, pull: Pull, zero: number, last: Call, seen: () => Call[]): Promise<Round> {
  await stage.idle();
  stage.inbox.onDelivery = (): void => {};
  const writes = seen().filter((call) => isReview(call) || isMerge(call));
  const cutOff = Math.max(...writes.map(({ began }) => began));
  const calls = seen().filter(({ began }) => began <= cutOff);
  return { pull, ms: last.ended - zero, calls, timeline: timelineTable(seen(), zero) };
}

export async function openRound(stage: Stage, side: Side, branch: Branch): Promise<Round> {
  await stage.settle();
  // The webhook can come before the answer that tells the author the number.
  if (side === "woken")
    wakeOn(stage, isOpening, (body) => bareReview(stage, { ...branch, number: JSON.parse(body).number }));
  const watch = stage.watch();
  const pull = await openPull(stage, branch);
  const zero = performance.now();
  if (side === "direct") await bareReview(stage, pull);
  const last = await watch.nth(Object.keys(stage.world.seats).length, isReview);
  const round = await ended(stage, pull, zero, last, watch.calls);
  await assertApproved(stage, pull);
  return round;
}

/** The pull request has its approvals, and waits for the check alone. */
export async function mergeRound(stage: Stage, side: Side, pull: Pull): Promise<Round> {
  await stage.settle();
  const isGreen = ({ headers }: Delivery): boolean => headers["x-github-event"] === "status";
  if (side === "woken") wakeOn(stage, isGreen, () => bareMerge(stage, pull));
  const watch = stage.watch();
  await turnGreen(pull);
  const zero = performance.now();
  if (side === "direct") await bareMerge(stage, pull);
  const round = await ended(stage, pull, zero, await watch.nth(1, isMerge), watch.calls);
  await assertMerged(pull);
  return round;
}
