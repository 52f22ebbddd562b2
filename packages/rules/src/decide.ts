import { readBeats } from "./beats.ts";
import type { Council, Snapshot } from "./council.ts";
import { countFloor, deliberate, type Floor } from "./deliberate.ts";
import { firstBlock, type Gates, readGates } from "./gates.ts";
import type { Review } from "./pull.ts";
import { continuesInto, followsComment } from "./revision.ts";
import { overdue } from "./silence.ts";
import { type HandOver, type Step, UNDECIDED } from "./step.ts";
import { type Tally, tally } from "./tally.ts";
import { isTrusted } from "./trust.ts";
import { askedAfter, type Ballot, readBallot } from "./votes.ts";

/** A pull request that the council has never seen, and nobody has touched for this long, is not worth paying for. */
export const IDLE_MS = 7 * 24 * 3_600_000;

export interface Decision {
  step: Step;
  ballot: Ballot;
  tally: Tally;
  /** Null until the pull request has reached them. */
  gates: Gates | null;
  /** A seat or check that has been silent too long. It is handed over while the step goes on. */
  overdue: HandOver | null;
}

/** The whole decision: what the council does next about one pull request, and why. */
export function decide(snapshot: Snapshot, council: Council): Decision {
  const ballot = readBallot(snapshot, council);
  const floor: Floor = {
    ...ballot,
    others: ballot.others.map(({ vote }) => vote),
    objectionStands: ballot.objectors.length > 0,
    quorum: council.quorum,
  };
  const next = nextStep(snapshot, council, ballot, floor);
  const { step, gates } = next === "gates" ? atTheGates(snapshot, council, ballot) : { step: next, gates: null };
  return { step, ballot, tally: countFloor(floor), gates, overdue: overdue(step, snapshot) };
}

function atTheGates(snapshot: Snapshot, council: Council, ballot: Ballot): Pick<Decision, "step" | "gates"> {
  const gates = readGates(snapshot, council, ballot);
  return { step: firstBlock(gates) ?? { do: "merge", head: snapshot.pull.head }, gates };
}

function nextStep(snapshot: Snapshot, council: Council, ballot: Ballot, floor: Floor): Step | "gates" {
  const { pull } = snapshot;
  if (pull.state !== "open") return { do: "nothing", why: pull.state };
  if (pull.draft) return { do: "nothing", why: "draft" };
  if (isLeftAlone(snapshot)) return { do: "nothing", why: "idle" };

  const fault = snapshot.settingsFault ?? sharedIdentity(ballot);
  if (fault !== null) return { do: "hand-over", why: { cause: "settings", fault } };

  // Until every seat's account is known, a seat could pass for a person, or its vote be missed.
  const unknown = [...council.accounts].filter(([, account]) => account === null).map(([seat]) => seat);
  const waitForAccounts: Step = { do: "wait", why: { for: "accounts", seats: unknown } };
  if (!isTrusted(pull.author, snapshot.writers, council) && !wasAskedFor(snapshot)) {
    return unknown.length > 0 ? waitForAccounts : { do: "wait", why: { for: "stranger" } };
  }
  if (isSettledByPerson(snapshot, council, ballot)) return unknown.length > 0 ? waitForAccounts : "gates";

  const outcome = deliberate(floor);
  if (unknown.length > 0 && !(outcome.is === "ask" && outcome.as === "standing")) return waitForAccounts;
  const { approvals, objections } = countFloor(floor);
  switch (outcome.is) {
    case "ask":
      return { do: "ask", seats: outcome.seats, as: outcome.as };
    case "abstained":
      return { do: "hand-over", why: { cause: "abstained", seats: absentees(ballot) } };
    case "approve":
      return "gates";
    case "split":
      return { do: "hand-over", why: { cause: "split", approvals, objections } };
    case "object":
      return { do: "object" };
    case "person-objects":
      return { do: "wait", why: { for: "objection", logins: ballot.objectors.map(({ login }) => login) } };
    case "short":
      return { do: "wait", why: { for: "quorum", short: council.quorum - (approvals - objections) } };
  }
}

function isLeftAlone({ pull, records, request, now }: Snapshot): boolean {
  return records.length === 0 && request === null && now - pull.updatedAt > IDLE_MS;
}

function wasAskedFor(snapshot: Snapshot): boolean {
  const askedEarlier = snapshot.earlierHeads.some(({ records }) => records.some(({ asked }) => asked !== undefined));
  return askedAfter(snapshot) !== null || askedEarlier;
}

function sharedIdentity({ standing, tieBreak }: Ballot): string | null {
  if (tieBreak === null || tieBreak.is === "unknown") return null;
  const twin = standing.find((stance) => stance.is !== "unknown" && stance.account.id === tieBreak.account.id);
  if (twin === undefined) return null;
  return `the tie-break seat ${tieBreak.seat} and the standing seat ${twin.seat} both post as ${tieBreak.account.login}; the tie-break needs an account of its own`;
}

function isSettledByPerson(snapshot: Snapshot, council: Council, { others, standing }: Ballot): boolean {
  const approvals = others.filter(({ person, vote }) => person && vote === "approve").map(({ review }) => review);
  // Seats that were missing may have answered since, and then the council has decided after all.
  const objectedBefore = (approval: Review): boolean =>
    tally(standing, [], council.quorum).verdict === "object" &&
    standing.every(
      (stance) =>
        stance.is === "recused" ||
        ((stance.is === "approve" || stance.is === "object") && stance.review.id < approval.id),
    );
  return readBeats(snapshot, council).some(
    (beat) =>
      beat.beat === "needs-human" &&
      UNDECIDED.includes(beat.cause) &&
      continuesInto(beat, snapshot) &&
      approvals.some(
        (approval) =>
          (approval.id > beat.after || followsComment(approval, beat.commentId, snapshot.timeline)) &&
          (beat.cause === "split" || !objectedBefore(approval)),
      ),
  );
}

function absentees({ standing }: Ballot): { seat: string; why: string }[] {
  return standing.flatMap((stance) => {
    if (stance.is === "abstain") return [{ seat: stance.seat, why: stance.cause }];
    return stance.is === "recused" ? [{ seat: stance.seat, why: "It wrote this pull request." }] : [];
  });
}

export function handOverOf({ step, overdue }: Decision): HandOver | null {
  return step.do === "hand-over" ? step.why : overdue;
}

/** Green means that people may merge: the vote is won, nobody trusted objects, and no person's approval is owed. */
export function isGreen({ gates }: Decision): boolean {
  return gates !== null && gates.objections === null && gates.person === null;
}
