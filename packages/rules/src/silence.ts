import type { Snapshot } from "./council.ts";
import { type Awaited, awaitedSince } from "./status-record.ts";
import type { HandOver, Step } from "./step.ts";

export const SILENCE_MS = 3_600_000;

/** Who or what a step waits for that could fall silent. */
export function awaitedBy(step: Step): { awaits: Awaited; silent: HandOver } | null {
  if (step.do === "ask") {
    const awaits = step.as === "standing" ? "seats" : "tie-break";
    return { awaits, silent: { cause: "silent-seat", seats: step.seats } };
  }
  if (step.do !== "wait") return null;
  switch (step.why.for) {
    case "accounts":
      return { awaits: "seats", silent: { cause: "silent-seat", seats: step.why.seats } };
    case "pending-checks":
    case "missing-checks":
      return { awaits: "checks", silent: { cause: "silent-check", names: step.why.names } };
    case "any-check":
      return { awaits: "checks", silent: { cause: "silent-check", names: [] } };
    default:
      return null;
  }
}

/** The seat or check that a step has waited for too long. */
export function overdue(step: Step, { records, request, now }: Snapshot): HandOver | null {
  const awaited = awaitedBy(step);
  if (awaited === null || request === "review") return null;
  const since = awaitedSince(records, awaited.awaits);
  return since !== null && now - since >= SILENCE_MS ? awaited.silent : null;
}
