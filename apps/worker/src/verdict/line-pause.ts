// After each merge, Gitea checks every other pull request on that base again, and refuses to merge them meanwhile. The
// line waits that out with one cheap call now and then, and not with a whole verdict job for each try.
import type { JobOutcome } from "@council/queue";
import { wakeLine } from "@council/records";
import { pullKey } from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { type Base, baseKey, lineFor, nudgeIfTurn, offerTurn, type Target } from "../merge-turn.ts";

/** Holds the turn to merge in a pull request's place. */
const PAUSED = "paused";
const SHORTEST_LOOK_MS = 250;
/** Well within the life of the turn. */
const LONGEST_LOOK_MS = 4_000;
/** A conflict looks like a check that never ends. Only a verdict job can tell them apart. */
const LONGEST_PAUSE_MS = 30_000;

/** `pull` holds the turn, and gives it up. */
export async function pauseLine({ records, queue }: VerdictContext, pull: Target, atLeastMs: number): Promise<void> {
  await records.locks.remove(baseKey(pull), pullKey(pull));
  await records.locks.claim(baseKey(pull), PAUSED);
  await wakeLine(queue, pull, atLeastMs, Date.now());
}

/** Gives the turn to the first in line that the forge would merge. */
export async function resumeLine(context: VerdictContext, target: Base, pausedAt: number): Promise<JobOutcome> {
  const { forge, records } = context;
  const key = baseKey(target);
  if ((await records.locks.claim(key, PAUSED)) !== PAUSED) return undefined;
  await records.locks.put(key, PAUSED);
  const line = await lineFor(context, target);
  const pausedMs = Date.now() - pausedAt;
  const asks = line.length > 0 && pausedMs < LONGEST_PAUSE_MS;
  // The verdict job meets a forge that fails too, and reports it.
  const unready = asks ? await forge.unmergeable?.(target.repo, target.base).catch(() => []) : [];
  const next = line.find(({ number }) => !unready?.includes(number));
  if (next === undefined && line.length > 0)
    return { againInMs: Math.min(Math.max(pausedMs, SHORTEST_LOOK_MS), LONGEST_LOOK_MS) };
  await records.locks.remove(key, PAUSED);
  await (next === undefined ? offerTurn(context, target) : nudgeIfTurn(context, next));
  return undefined;
}
