import { ForgeError } from "@council/forge";
import type { JobOutcome } from "@council/queue";
import { HOUR_MS, MINUTE_MS, nudge, type Order, OverBudget, seatKey, type Trouble } from "@council/records";
import { type PullRef, sameRevision } from "@council/rules";
import { SeatFault } from "@council/seats";
import type { SeatContext } from "../context.ts";

/** A waiting job looks this often for a new revision, a new key or a new budget. That costs no outside call. */
const LOOK_MS = 10_000;
const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 5 * MINUTE_MS;
/** For a bad key, no credit, or a rate limit that names no time. */
const PAUSE_MS = 30_000;

export async function readTrouble(
  { records, seat }: SeatContext,
  pull: PullRef,
  order: Order,
): Promise<Trouble | null> {
  const trouble = await records.troubles.get(seatKey(seat.name, pull));
  return trouble !== null && sameRevision(trouble, order) ? trouble : null;
}

/** The cause of the abstention, once the vendor has been out of reach for an hour. */
export function givingUp(trouble: Trouble | null, now: number): string | null {
  const hopeless = trouble?.kind === "passing" && now - trouble.since >= HOUR_MS;
  return hopeless ? `The model could not be reached for an hour: ${trouble.message}` : null;
}

/** Waits grow with the time already waited. */
function backOffMs(since: number): number {
  return Math.min(Math.max(FIRST_RETRY_MS, Math.round((Date.now() - since) / 2)), LONGEST_RETRY_MS);
}

/** A message gives its cause first, and the vendor's own words after a colon. */
function causeOf(message: string): string | undefined {
  return message.split(":")[0];
}

type Noted = Pick<Trouble, "kind" | "message" | "needsUsd"> & { waitMs: number | null };

async function note(
  context: SeatContext,
  pull: PullRef,
  order: Order,
  { waitMs, ...noted }: Noted,
): Promise<JobOutcome> {
  const earlier = await readTrouble(context, pull, order);
  const same = earlier?.kind === noted.kind ? earlier : null;
  const since = same?.since ?? Date.now();
  // A vendor that keeps saying "at once" is still left alone for longer each time.
  const againInMs = noted.kind === "seat" && waitMs !== null ? waitMs : Math.max(waitMs ?? 0, backOffMs(since));
  // A cause's first wording stays: vendors put request ids in theirs, and each new one would be a new status.
  const latest = context.redact(noted.message);
  const message = same !== null && causeOf(same.message) === causeOf(latest) ? same.message : latest;
  const trouble = { ...noted, head: order.head, base: order.base, message, since, until: Date.now() + againInMs };
  await context.records.troubles.put(seatKey(context.seat.name, pull), trouble);
  if (message !== same?.message || noted.kind === "failed") await nudge(context.queue, pull, "urgent");
  return { againInMs: Math.min(againInMs, LOOK_MS) };
}

/** Puts the job back if its seat is paused, or its own trouble has not passed. Null lets it run. */
export async function holdBack(
  context: SeatContext,
  pull: PullRef,
  order: Order,
  trouble: Trouble | null,
): Promise<JobOutcome | null> {
  const { records, seat, ledger, caps } = context;
  const pause = await records.pauses.get(seat.name);
  if (pause !== null && pause.until > Date.now()) {
    return note(context, pull, order, { kind: "seat", message: pause.message, waitMs: pause.until - Date.now() });
  }
  if (trouble === null || trouble.kind === "seat") return null;
  if (trouble.kind === "budget") {
    if ((await ledger.brokenBy(trouble.needsUsd ?? 0, caps)) === null) return null;
    return note(context, pull, order, { ...trouble, waitMs: null });
  }
  return trouble.until > Date.now() ? { againInMs: Math.min(trouble.until - Date.now(), LOOK_MS) } : null;
}

/** The fault table. What it does not know is thrown on, to be retried by the queue and then fail. */
export async function handleFault(
  context: SeatContext,
  pull: PullRef,
  order: Order,
  error: Error,
  lastAttempt: boolean,
): Promise<JobOutcome> {
  const { records, seat, redact } = context;
  const message = redact(error.message);
  if (error instanceof OverBudget) {
    return note(context, pull, order, { kind: "budget", message, needsUsd: error.needsUsd, waitMs: null });
  }
  if (error instanceof SeatFault && error.kind !== "seat") {
    return note(context, pull, order, { kind: error.kind, message, waitMs: error.retryInMs });
  }
  if (error instanceof SeatFault || (error instanceof ForgeError && error.retryInMs !== null)) {
    const waitMs = Math.max(error.retryInMs ?? PAUSE_MS, FIRST_RETRY_MS);
    const pause = { message, until: Date.now() + waitMs, byVendor: error.retryInMs !== null };
    await records.pauses.put(seat.name, pause, waitMs);
    return note(context, pull, order, { kind: "seat", message, waitMs });
  }
  if (lastAttempt) {
    await note(context, pull, order, {
      kind: "failed",
      message: `its job failed, and will run again: ${message}`,
      waitMs: null,
    });
  }
  // The board shows what a job throws.
  throw new Error(message);
}
