import type { ModelAccess, Seat } from "@council/config";
import { asCause } from "./data.ts";
import { SeatFault } from "./request.ts";
import { loadRoute } from "./route.ts";

/** Loads a seat's SDK ahead of its first review. */
export async function prepareRoute(seat: Seat): Promise<void> {
  await loadRoute(seat.route);
}

/** Whether a seat's key or program works, at no cost. */
export async function checkAccess(
  seat: Seat,
  access: ModelAccess,
): Promise<{ ok: true } | { ok: false; problem: string }> {
  try {
    await (await loadRoute(seat.route)).check(seat, access);
    return { ok: true };
  } catch (error) {
    if (!(error instanceof SeatFault)) throw error;
    // Some vendors quote the key that they refuse.
    const withoutKey = (text: string): string => (access.key ? text.replaceAll(access.key, "[key]") : text);
    return { ok: false, problem: asCause(error.message, withoutKey) };
  }
}
