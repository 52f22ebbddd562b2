import type { Store } from "@council/queue";
import { type PullRef, pullKey } from "@council/rules";
import { tableName } from "./table.ts";

/** Longer than a forge takes to deliver a webhook. A real event mistaken for an echo is left to the sweep. */
const ECHO_MS = 5_000;

/** The webhook about a write of the council's own, which tells it nothing. */
export interface Echo {
  pull: PullRef;
  senderId: number;
  event: "review" | "comment" | "label";
}

const TABLE = tableName("echoes");

function keyOf({ pull, senderId, event }: Echo): string {
  return `${pullKey(pull)}|${senderId}|${event}`;
}

export async function expectEcho(store: Store, echo: Echo): Promise<void> {
  await store.add(TABLE, [[keyOf(echo), 1]], ECHO_MS);
}

/** Each expected echo excuses one delivery. */
export async function isEcho(store: Store, echo: Echo): Promise<boolean> {
  const [left = -1] = await store.add(TABLE, [[keyOf(echo), -1]], ECHO_MS);
  if (left < 0) await store.remove(TABLE, keyOf(echo));
  return left >= 0;
}
