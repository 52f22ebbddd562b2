import { MINUTE_MS, nudge } from "@council/records";
import { awaitedBy, type Pull, pullKey } from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { baseKey, type Target } from "../merge-turn.ts";
import type { Situation } from "./situation.ts";

/** Its holder renews the turn to be updated at every sweep. */
const UPDATE_TURN_MS = 10 * MINUTE_MS;

function updateLockKey(pull: Target): string {
  return `${baseKey(pull)}|update`;
}

/** Of several branches that are updated together, one merges and the rest are behind again, their CI runs wasted. */
export async function takeUpdateTurn({ records }: VerdictContext, pull: Target): Promise<boolean> {
  return (await records.locks.claim(updateLockKey(pull), pullKey(pull))) === pullKey(pull);
}

/** The pull request that was updated last keeps the turn for as long as it is on its way to a merge. */
export async function settleUpdateTurn(
  { records }: VerdictContext,
  { snapshot: { pull }, decision }: Situation,
): Promise<void> {
  const key = updateLockKey(pull);
  if ((await records.locks.get(key)) !== pullKey(pull)) return;
  const { step, overdue } = decision;
  const onItsWay = step.do === "wait" && ["update", "forge", "late-checks"].includes(step.why.for);
  if (onItsWay || (awaitedBy(step) !== null && overdue === null))
    await records.locks.put(key, pullKey(pull), UPDATE_TURN_MS);
  else await records.locks.remove(key, pullKey(pull));
}

/** Spares those that wait for the turn a wait for the sweep too. */
export async function nudgeNextToUpdate({ records, queue }: VerdictContext, pull: Pull): Promise<void> {
  if ((await records.locks.get(updateLockKey(pull))) !== pullKey(pull)) return;
  await records.locks.remove(updateLockKey(pull), pullKey(pull));
  for (const other of (await records.summaries(pull.repo).list()).values()) {
    if (other.green && other.base === pull.base && other.number !== pull.number) await nudge(queue, other, "urgent");
  }
}
