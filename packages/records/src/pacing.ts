import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@council/queue";
import type { SeatName } from "@council/rules";
import { DAY_MS, MINUTE_MS, tableName } from "./table.ts";

const TABLE = tableName("pacing");
const POLL_MS = 250;

/** Waits until the seat may make a request. Each takes one of `most` slots for a window, so no window holds more. */
export async function awaitTurn(
  store: Store,
  seat: SeatName,
  most: number,
  signal: AbortSignal,
  windowMs: number = MINUTE_MS,
): Promise<void> {
  const [turn = 0] = await store.add(TABLE, [[seat, 1]], DAY_MS);
  const mine = randomUUID();
  while ((await store.claim(TABLE, `${seat}|${turn % most}`, mine, windowMs)) !== mine) {
    await sleep(POLL_MS, null, { signal });
  }
}
