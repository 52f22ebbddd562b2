import { nudge, wakeLine } from "@council/records";
import { type Pull, pullKey } from "@council/rules";
import type { WorkerContext } from "./context.ts";

/** The turn is handed from one pull request to the next. This finds it when its holder has died. */
export const LOST_TURN_MS = 5_000;

export type Target = Pick<Pull, "repo" | "number" | "base">;
export type Base = Omit<Target, "number">;
type Context = Pick<WorkerContext, "records" | "queue">;

export function baseKey({ repo, base }: Base): string {
  return `${repo}|${base}`;
}

/** Those that wait for the turn, the longest first. Gitea comes to them last when it checks the others after a merge. */
export async function lineFor({ records }: Context, { repo, base }: Base): Promise<Target[]> {
  const line = await records.line(baseKey({ repo, base })).list();
  return [...line].toSorted(([, one], [, other]) => one - other).map(([key]) => ({ repo, base, number: Number(key) }));
}

/** Merges into one base go one at a time. Taking a turn that one already has succeeds, and renews it. */
export async function takeMergeTurn({ records }: Context, pull: Target): Promise<boolean> {
  if ((await records.locks.claim(baseKey(pull), pullKey(pull))) !== pullKey(pull)) return false;
  await Promise.all([
    records.locks.put(baseKey(pull), pullKey(pull)),
    records.line(baseKey(pull)).remove(`${pull.number}`),
  ]);
  return true;
}

export async function nudgeIfTurn(context: Context, pull: Target): Promise<boolean> {
  const taken = await takeMergeTurn(context, pull);
  if (taken) await nudge(context.queue, pull, "urgent");
  return taken;
}

/** Has the verdict job run once it holds the turn, which spares the forge a read of the whole line after every merge. */
export async function joinLine(context: Context, pull: Target): Promise<void> {
  await context.records.line(baseKey(pull)).claim(`${pull.number}`, Date.now());
  if (!(await nudgeIfTurn(context, pull))) await wakeLine(context.queue, pull, LOST_TURN_MS);
}

/** Gives the first in line the turn, if it is free. False when nobody waits. */
export async function offerTurn(context: Context, base: Base): Promise<boolean> {
  const [next] = await lineFor(context, base);
  if (next !== undefined) await nudgeIfTurn(context, next);
  return next !== undefined;
}

export async function passMergeTurn(context: Context, pull: Target): Promise<void> {
  const { locks } = context.records;
  if ((await locks.get(baseKey(pull))) !== pullKey(pull)) return;
  await locks.remove(baseKey(pull), pullKey(pull));
  await offerTurn(context, pull);
}
