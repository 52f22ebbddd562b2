import { HOUR_MS, MINUTE_MS, type Summary } from "@council/records";
import { awaitedBy, type Decision, handOverOf, isGreen, stancesOf } from "@council/rules";
import { reasonOf } from "@council/wording";
import type { Situation } from "./situation.ts";

/** `updated_at` counts whole seconds, so a change in the second that was read may not move it. */
const SAME_SECOND_MS = 2_000;
/** Seats nudge when they finish. This only finds a job that was lost, and a seat that has fallen silent. */
const RECHECK_SEATS_MS = 5 * MINUTE_MS;
/** What these wait for moves `updated_at`; a change in somebody's rights does not. */
const RECHECK_APPROVED_MS = 15 * MINUTE_MS;
const RECHECK_REST_MS = 6 * HOUR_MS;

function stateOf(decision: Decision): Summary["state"] {
  const { step, gates } = decision;
  if (handOverOf(decision) !== null) return "needs-human";
  if (step.do === "nothing") return step.why === "draft" ? "draft" : "idle";
  if (gates !== null) return "approved";
  return step.do === "ask" ? "reviewing" : step.do === "object" ? "objected" : "waiting";
}

/** How long the sweep may pass over a pull request that has not changed. */
function restMs({ decision: { step, gates }, snapshot, readAt }: Situation, inStateMs: number): number {
  if (readAt - snapshot.pull.updatedAt < SAME_SECOND_MS) return 0;
  // Each look is a merge call, so a refusal that lasts is tried less and less often.
  if (step.do === "hand-over" && step.why.cause === "merge-refused")
    return Math.min(inStateMs / 4, RECHECK_APPROVED_MS);
  if (step.do === "ask") return RECHECK_SEATS_MS;
  if (gates === null) return awaitedBy(step) === null ? RECHECK_REST_MS : 0;
  // A check's result moves nothing that the sweep can see, and neither does what makes a forge accept a merge.
  const needsPerson = gates.objections ?? gates.person ?? gates.allowed ?? (gates.checks === null ? gates.forge : null);
  return needsPerson === null ? 0 : RECHECK_APPROVED_MS;
}

export function seatCells({ decision: { ballot, step }, notes }: Situation): Summary["seats"] {
  return stancesOf(ballot).map((stance) => {
    const asked = step.do === "ask" && step.seats.includes(stance.seat);
    return {
      seat: stance.seat,
      tieBreak: stance === ballot.tieBreak,
      is: stance.is === "unanswered" ? (asked ? "asked" : "unasked") : stance.is,
      url: "review" in stance ? stance.review.url : null,
      note: stance.is === "abstain" ? stance.cause : asked ? (notes.get(stance.seat) ?? null) : null,
    };
  });
}

export function summarise(situation: Situation, earlier: Summary | null, fingerprint: string, now: number): Summary {
  const { decision, notes, snapshot } = situation;
  const { repo, number, head, base, url, title, author } = snapshot.pull;
  const state = stateOf(decision);
  const since = earlier?.state === state && earlier.head === head ? earlier.since : now;
  return {
    repo,
    number,
    head,
    base,
    url,
    title,
    author: author?.login ?? null,
    state,
    since,
    green: isGreen(decision),
    reason: reasonOf(decision, notes),
    seats: seatCells(situation),
    ...decision.tally,
    fingerprint,
    recheckAt: now + restMs(situation, now - since),
  };
}
