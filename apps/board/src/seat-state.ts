import type { Pause, Trouble } from "@council/records";
import { duration } from "./format.ts";

/** Workers announce themselves every three seconds. This leaves room for a busy one, and for clocks that differ. */
const SILENT_AFTER_MS = 30_000;

export interface SeatState {
  is: "ready" | "reviewing" | "retrying" | "paused" | "silent";
  why: string | null;
}

interface Signs {
  heardAt: number | null;
  pause: Pause | null;
  trouble: Trouble | null;
  queue: { paused: boolean; active: number };
  now: number;
}

export function seatState({ heardAt, pause, trouble, queue, now }: Signs): SeatState {
  if (heardAt === null) return { is: "silent", why: "its worker has never been heard from" };
  if (now - heardAt > SILENT_AFTER_MS) {
    return { is: "silent", why: `its worker has not been heard from for ${duration(now - heardAt)}` };
  }
  if (queue.paused) return { is: "paused", why: "its queue was paused on Bull Board" };
  if (pause !== null && pause.until > now) {
    return { is: "paused", why: `${pause.message} (next try in ${duration(pause.until - now)})` };
  }
  if (trouble !== null) return { is: trouble.kind === "budget" ? "paused" : "retrying", why: trouble.message };
  return { is: queue.active > 0 ? "reviewing" : "ready", why: null };
}
