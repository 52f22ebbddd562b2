import type { CountedOutcome, Counters } from "@council/records";
import { type Decision, handOverOf, pullKey, stancesOf, tally } from "@council/rules";
import type { Situation } from "./situation.ts";

function outcomeOf(decision: Decision, merged: boolean): CountedOutcome | null {
  if (merged) return "merged";
  const why = handOverOf(decision);
  if (why !== null) return why.cause === "split" ? "split" : "handed-over";
  return decision.step.do === "object" ? "objected" : null;
}

/** Feeds the board's figures and the metrics. */
export async function countDecision(
  counters: Counters,
  { snapshot, decision, council }: Situation,
  merged: boolean,
): Promise<void> {
  const { pull } = snapshot;
  const { standing } = decision.ballot;
  const revision = `${pullKey(pull)}|${pull.head}|${pull.base}`;
  const outcome = outcomeOf(decision, merged);
  const allVoted = standing.every(({ is }) => is === "approve" || is === "object");
  const { approvals, objections } = tally(standing, [], council.quorum);
  const votes = stancesOf(decision.ballot).flatMap(({ seat, is }) =>
    is === "approve" || is === "object" ? [{ seat, vote: is }] : [],
  );
  await Promise.all([
    outcome !== null && counters.outcome(revision, outcome),
    allVoted && counters.round(revision, approvals === objections),
    counters.agreement(revision, votes),
  ]);
}
