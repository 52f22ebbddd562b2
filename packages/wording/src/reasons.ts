import type { Decision, HandOver, SeatName, Tally, WaitReason } from "@council/rules";

/** Why a seat has not answered yet, by seat. */
export type Notes = ReadonlyMap<SeatName, string>;

const NAMES_SHOWN = 5;

export function nameList(names: string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function score({ approvals, objections }: Pick<Tally, "approvals" | "objections">): string {
  return `${approvals}–${objections}`;
}

function seatList(seats: SeatName[], notes: Notes): string {
  return seats.map((seat) => (notes.has(seat) ? `${seat} (${notes.get(seat)})` : seat)).join(", ");
}

export function waitReason(why: WaitReason): string {
  switch (why.for) {
    case "stranger":
      return "waiting for a person with write access to comment /council review";
    case "accounts":
      return `waiting for the worker of ${nameList(why.seats)} to start and name its account`;
    case "objection":
      return `waiting while an objection by ${nameList(why.logins)} stands`;
    case "quorum":
      return `waiting for ${why.short} more ${why.short === 1 ? "approval" : "approvals"} to reach the quorum`;
    case "change":
      return "waiting to read the change";
    case "red-checks":
      return `waiting for failed checks to pass: ${nameList(why.names)}`;
    case "pending-checks":
      return `waiting for checks to finish: ${nameList(why.names)}`;
    case "missing-checks":
      return `waiting for required checks to report: ${nameList(why.names)}`;
    case "any-check":
      return "waiting for a check to report (with no CI, set TIME_REQUIRE_CHECKS=off)";
    case "late-checks":
      return "waiting 30 s for more checks to register";
    case "automerge":
      return `left for a person to merge, since TIME_AUTOMERGE does not allow ${why.base}`;
    case "hold":
      return "on hold until the hold label comes off";
    case "forge":
      return "every gate is open";
    case "turn-to-update":
      return "waiting its turn to be brought up to date with its base";
    case "update":
      return "bringing the branch up to date with its base";
  }
}

export function handOverReason(why: HandOver, notes: Notes): string {
  switch (why.cause) {
    case "split":
      return `the council is split ${score(why)}; over to a human`;
    case "abstained":
      return `no vote from ${why.seats.map(({ seat, why }) => `${seat} (${why.replace(/\.$/, "")})`).join(", ")}`;
    case "silent-seat":
      return `no answer for an hour from ${seatList(why.seats, notes)}`;
    case "silent-check":
      return `no result for an hour from ${why.names.length > 0 ? nameList(why.names) : "any check"}`;
    case "stranger":
      return "a person must approve, since the author has no write access";
    case "protected":
      return `a person must approve the change to protected paths: ${nameList(why.paths)}`;
    case "base-rewritten":
      return "the base was rewritten after the review, so a merge would bring in unread commits";
    case "merge-queue":
      return "the base requires a merge queue, which the council does not use";
    case "merge-refused":
      return `the forge refused the merge: ${why.message}`;
    case "settings":
      return `the settings are broken: ${why.fault}`;
  }
}

function stepReason({ step, tally, overdue }: Decision, notes: Notes): string {
  if (overdue !== null) return handOverReason(overdue, notes);
  switch (step.do) {
    case "nothing":
      return step.why === "idle"
        ? "idle for 7 days and left alone; comment /council review to ask for a review"
        : `nothing to do: it is ${step.why === "draft" ? "a draft" : step.why}`;
    case "ask":
      return `${step.as === "tie-break" ? `no verdict at ${score(tally)}; waiting for the tie-break,` : "waiting for"} ${seatList(step.seats, notes)}`;
    case "wait":
      return waitReason(step.why);
    case "object":
      return `the council objects ${score(tally)}; the next push starts a new vote`;
    case "hand-over":
      return handOverReason(step.why, notes);
    case "merge":
      return waitReason({ for: "forge" });
  }
}

/** Where a pull request stands and why, as one line of plain text. The status, `explain` and the board all show it. */
export function reasonOf(decision: Decision, notes: Notes): string {
  const { gates, tally } = decision;
  const won = tally.verdict === "approve" ? `approved ${score(tally)}; ` : "approved by a person; ";
  return ((gates === null ? "" : won) + stepReason(decision, notes)).replace(/\s+/g, " ");
}

export function failureReason(message: string): string {
  return `the verdict job failed, and the next sweep tries again: ${message.replace(/\s+/g, " ")}`;
}

export function sharedHeadReason(twin: number): string {
  return `approved, but pull request ${twin} has the same head and so the same status, and is not`;
}
