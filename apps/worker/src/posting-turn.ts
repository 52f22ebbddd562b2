import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ForgeError } from "@council/forge";
import { type PullRef, pullKey } from "@council/rules";
import type { WorkerContext } from "./context.ts";

const TURN_POLL_MS = 50;

function mayStillLand(error: unknown): boolean {
  return error instanceof ForgeError && (error.status === null || error.status >= 500);
}

/**
 * Lets one run at a time look and post as this account on a pull request. The marker check cannot see a review that is
 * still on its way, so a run that dies, or gets no clear answer, keeps the turn until it expires. Seats that share an
 * account take turns too, since Gitea folds two reviews that one account posts at once into one.
 */
export async function inPostingTurn(
  { records, account }: Pick<WorkerContext, "records" | "account">,
  pull: PullRef,
  signal: AbortSignal | undefined,
  lookAndPost: () => Promise<void>,
): Promise<void> {
  const key = `${pullKey(pull)}|posting|${account.id}`;
  const mine = randomUUID();
  while ((await records.locks.claim(key, mine)) !== mine) await sleep(TURN_POLL_MS, null, { signal });
  try {
    await lookAndPost();
  } catch (error) {
    await (mayStillLand(error) ? records.locks.put(key, mine) : records.locks.remove(key, mine));
    throw error;
  }
  await records.locks.remove(key, mine);
}
