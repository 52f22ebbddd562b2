export const STANDING = ["haiku", "opus"] as const;
export const TIE_BREAK = "kimi";
export const SEATS = [...STANDING, TIE_BREAK] as const;

export type Seat = (typeof SEATS)[number];
export type Say = "approve" | "object" | "abstain";
export type Outcome = "merged" | "objected" | "split" | "handed over" | "held by a check" | "held by a person";

export interface ScriptedRevision {
  says: Record<Seat, Say>;
  /** `late` is pending until both standing seats have voted. */
  check: "green" | "red" | "late";
}

/** What one pull request is made to go through, and where that must end. */
export interface Script {
  name: string;
  first: ScriptedRevision;
  push?: {
    when: "during a review" | "after the votes" | "after the split" | "at the merge call";
    to: ScriptedRevision;
  };
  /** The maintainer objects before the check turns green. */
  vetoed?: true;
  /** It touches a protected path, and no person approves. */
  isProtected?: true;
  ends: Outcome;
}

/** The tie-break approves unless told otherwise, so that asking it wrongly is likely to show as a merge too. */
function revision(haiku: Say, opus: Say, kimi: Say = "approve"): ScriptedRevision {
  return { says: { haiku, opus, kimi }, check: "green" };
}

const APPROVED = revision("approve", "approve");
const APPROVED_EARLY: ScriptedRevision = { ...APPROVED, check: "late" };
const RED: ScriptedRevision = { ...APPROVED, check: "red" };
const OBJECTED = revision("object", "object");
const TIE_WON = revision("approve", "object", "approve");
const SPLIT = revision("object", "approve", "object");

export const SCRIPTS: Script[] = [
  { name: "approved", first: APPROVED, ends: "merged" },
  { name: "approved before its check", first: APPROVED_EARLY, ends: "merged" },
  { name: "tie won", first: TIE_WON, ends: "merged" },
  { name: "objected", first: OBJECTED, ends: "objected" },
  { name: "split", first: SPLIT, ends: "split" },
  { name: "tie-break abstains", first: revision("approve", "object", "abstain"), ends: "split" },
  { name: "standing seat abstains", first: revision("approve", "abstain"), ends: "handed over" },
  { name: "protected", first: APPROVED, isProtected: true, ends: "handed over" },
  { name: "red", first: RED, ends: "held by a check" },
  { name: "vetoed", first: APPROVED_EARLY, vetoed: true, ends: "held by a person" },
  { name: "mended in review", first: OBJECTED, push: { when: "during a review", to: APPROVED }, ends: "merged" },
  { name: "spoiled in review", first: APPROVED, push: { when: "during a review", to: OBJECTED }, ends: "objected" },
  { name: "spoiled once approved", first: APPROVED_EARLY, push: { when: "after the votes", to: SPLIT }, ends: "split" },
  {
    name: "spoiled at the merge",
    first: APPROVED,
    push: { when: "at the merge call", to: OBJECTED },
    ends: "objected",
  },
  { name: "red at the merge", first: TIE_WON, push: { when: "at the merge call", to: RED }, ends: "held by a check" },
  { name: "split twice", first: SPLIT, push: { when: "after the split", to: SPLIT }, ends: "split" },
];

export function revisionsOf({ first, push }: Script): ScriptedRevision[] {
  return push === undefined ? [first] : [first, push.to];
}
