/** What a forge says about a pull request, in the same words for every forge. Times are milliseconds since 1970. */

export type Sha = string;

/** `owner/name`, in lower case. */
export type RepoName = string;

export interface PullRef {
  repo: RepoName;
  number: number;
}

/** A head commit together with the base branch it targets. */
export interface Revision {
  head: Sha;
  base: string;
}

export interface Account {
  id: number;
  login: string;
  /** An App's account or the Actions account, which is never a person. */
  bot: boolean;
}

export interface Pull extends PullRef, Revision {
  state: "open" | "closed" | "merged";
  draft: boolean;
  title: string;
  description: string;
  /** Null when the account was deleted. */
  author: Account | null;
  labels: string[];
  updatedAt: number;
  defaultBranch: string;
  /** The pull request's page, built from the configured forge address and never from the forge's answer. */
  url: string;
}

/** A submitted review. Ids grow with time. */
export interface Review {
  id: number;
  author: Account | null;
  /** `dismissed` is a vote that somebody took away, not one that its author's later vote replaced. */
  state: "approve" | "object" | "comment" | "dismissed";
  body: string;
  commit: Sha | null;
  submittedAt: number;
  url: string;
}

export interface Comment {
  id: number;
  author: Account | null;
  body: string;
}

/** One entry of a pull request's history. Rules use the order of these, since dates are too coarse to trust. */
export type TimelineEvent = { kind: "review" | "comment"; id: number } | { kind: "retarget" | "push" };

/** The current state of one commit status or check run. */
export interface Check {
  name: string;
  state: "green" | "pending" | "red";
}

export interface CommitStatus {
  state: "pending" | "success" | "failure" | "error";
  description: string;
  url: string;
}

export interface PostedStatus extends CommitStatus {
  author: Account | null;
  createdAt: number;
}

export interface Branch {
  tip: Sha;
  /** Names or glob patterns that protection requires. */
  requiredChecks: string[];
  requiresMergeQueue: boolean;
}

/** The context of the council's own commit status. */
export const STATUS_CONTEXT = "council";

export function sameRevision(one: Revision, other: Revision): boolean {
  return one.head === other.head && one.base === other.base;
}

export function pullKey(pull: PullRef): string {
  return `${pull.repo}#${pull.number}`;
}
