import type { SeatName } from "./answer.ts";
import type { Account, Branch, Check, Comment, Pull, Review, Sha, TimelineEvent } from "./pull.ts";
import type { SeenRecord } from "./status-record.ts";

/** Who sits on the council of one repository, and what it may merge. */
export interface Council {
  clerk: Account;
  standing: SeatName[];
  tieBreak: SeatName | null;
  quorum: number;
  /** Every seat that the operator has enabled, with the account that its worker announced (null until it has). */
  accounts: Map<SeatName, Account | null>;
  /** In lower case. */
  trustedLogins: string[];
  protectedPaths: string[];
  automerge: "on" | "off" | string[];
  requireChecks: "on" | "off" | string[];
}

/** An earlier head that the council itself brought up to date with the base, leaving the patch as it was. */
export interface EarlierHead {
  head: Sha;
  records: SeenRecord[];
}

export interface ChangeFacts {
  paths: string[];
  /** The base lost commits that the seats took for granted, so a merge would bring in code that nobody read. */
  baseRewritten: boolean;
}

/** All that a decision may depend on. */
export interface Snapshot {
  now: number;
  pull: Pull;
  reviews: Review[];
  comments: Comment[];
  timeline: TimelineEvent[];
  checks: Check[];
  /** The clerk's statuses on this revision, oldest first. */
  records: SeenRecord[];
  branch: Branch;
  /** Ids of the accounts here that have write access. */
  writers: number[];
  /** Ids of those that may have it, where the forge will not tell the clerk. Only their objections count. */
  possibleWriters: number[];
  /** GitHub can move a review's commit to a head that its author never saw. */
  reviewsCanMove: boolean;
  /** A request not yet recorded: `look` wakes an idle pull request, and `review` is `/council review`. */
  request: "look" | "review" | null;
  /** Newest first. */
  earlierHeads: EarlierHead[];
  /** Null until it is read, which only a pull request at the gates needs. */
  change: ChangeFacts | null;
  /** What is wrong with the repository's settings file. */
  settingsFault: string | null;
}

export const HOLD_LABEL = "hold";
export const HAND_OVER_LABEL = "needs-human";

export function hasLabel(pull: Pull, name: string): boolean {
  return pull.labels.some((label) => label.toLowerCase() === name);
}

export function seatsOf(council: Pick<Council, "standing" | "tieBreak">): SeatName[] {
  return council.tieBreak === null ? council.standing : [...council.standing, council.tieBreak];
}

export function lastReviewId(reviews: Review[]): number {
  return reviews.reduce((last, review) => Math.max(last, review.id), 0);
}
