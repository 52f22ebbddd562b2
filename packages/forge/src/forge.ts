import type {
  Account,
  Branch,
  Check,
  Comment,
  CommitStatus,
  PostedStatus,
  Pull,
  PullRef,
  RepoName,
  Review,
  Revision,
  Sha,
  TimelineEvent,
} from "@council/rules";

export type ForgeKind = "gitea" | "github";

export type Credential = { kind: "token"; token: string } | { kind: "app"; appId: string; privateKey: string };

export interface ForgeOptions {
  /** The address as a browser shows it, with no trailing slash. No other address is ever called. */
  url: string;
  credential: Credential;
  /** Told of each secret that the adapter mints, so that it can be kept out of logs and posts. */
  onSecret?: (secret: string) => void;
  fetch?: typeof fetch;
}

export interface CommitChecks {
  /** The latest state of every check, less the council's own status. */
  checks: Check[];
  /** Every `council` status on the commit, oldest first. */
  council: PostedStatus[];
}

export interface InlineComment {
  path: string;
  /** A line of the new file that the diff shows. */
  line: number;
  body: string;
}

export interface NewReview {
  head: Sha;
  state: "approve" | "object" | "comment";
  body: string;
  comments: InlineComment[];
  /** Posted in place of `body`, with no inline comments, if the forge refuses an anchor. */
  bodyWithoutAnchors: string;
}

export type MergeResult =
  | { is: "merged" }
  /** The head moved, the base changed, or the pull request closed: decide again. */
  | { is: "changed" }
  /** May pass by itself. On Gitea a real conflict looks the same, so callers bound their retries. */
  | { is: "busy"; message: string }
  | { is: "behind" }
  | { is: "blocked-by-review"; message: string }
  | { is: "refused"; message: string };

export type UpdateResult = { is: "updated" } | { is: "changed" } | { is: "refused"; message: string };

/** Every list is whole and oldest first: a limit reached is an error, never a partial answer. */
export interface ForgeReader {
  whoami(): Promise<Account>;
  /** An owner's repositories that this identity can see, less the archived ones. */
  repositories(owner: string): Promise<RepoName[]>;
  openPulls(repo: RepoName): Promise<Pull[]>;
  pull(pull: PullRef): Promise<Pull>;
  /**
   * The numbers of some open pull requests that the forge would not merge into a base just now, for a conflict or
   * because it is still looking for one. Only a hint for when to try. Absent where a merge need not wait for that.
   */
  unmergeable?(repo: RepoName, base: string): Promise<number[]>;
  reviews(pull: PullRef): Promise<Review[]>;
  comments(pull: PullRef): Promise<Comment[]>;
  timeline(pull: PullRef): Promise<TimelineEvent[]>;
  checks(repo: RepoName, head: Sha): Promise<CommitChecks>;
  branch(repo: RepoName, name: string): Promise<Branch>;
  /** Those of `accounts` that may write to the repository's code. In doubt, an account is left out. */
  writers(repo: RepoName, accounts: Account[]): Promise<Account[]>;
  /**
   * Those that `writers` leaves out only because the forge will not tell this identity: of `accounts`, or of everybody.
   * Their approval proves nothing, but their objection may be a maintainer's. Absent where the forge always tells.
   */
  unconfirmedWriters?(repo: RepoName, accounts?: Account[]): Promise<Account[]>;
  /** A small text file at a commit or, for null, on the default branch. Null when there is no such file. */
  file(repo: RepoName, commit: Sha | null, path: string): Promise<string | null>;
  issue(repo: RepoName, number: number): Promise<{ title: string; body: string } | null>;
  /** Whether `by` has left the council's acknowledging reaction on a comment. */
  acknowledged(pull: PullRef, commentId: number, by: Account): Promise<boolean>;
  /** The clone address, and a value for its `Authorization` header that is good for some minutes. */
  gitRemote(repo: RepoName): Promise<{ url: string; authorization: string }>;
}

/** A write is sent once. When it throws, it may still have landed: look before trying again. */
export interface ForgeWriter {
  postReview(pull: PullRef, review: NewReview): Promise<void>;
  dismissReview(pull: PullRef, reviewId: number, message: string): Promise<"dismissed" | "not-allowed">;
  postComment(pull: PullRef, body: string): Promise<void>;
  editComment(pull: PullRef, commentId: number, body: string): Promise<void>;
  acknowledge(pull: PullRef, commentId: number): Promise<void>;
  /** Creates the label where the repository lacks it. Letter case does not matter. */
  ensureLabel(pull: PullRef, name: string, wanted: "on" | "off"): Promise<void>;
  postStatus(repo: RepoName, head: Sha, status: CommitStatus): Promise<void>;
  /**
   * Merges exactly this head, in a style that the repository allows. It never forces and never schedules. The answer is
   * `changed` if the adapter sees that anything has happened to the pull request since `updatedAt`.
   */
  merge(pull: PullRef & Revision & { updatedAt?: number }): Promise<MergeResult>;
  /** Merges the base into the pull request's branch. */
  updateBranch(pull: PullRef & Revision): Promise<UpdateResult>;
}

export interface Forge extends ForgeReader, ForgeWriter {
  readonly kind: ForgeKind;
  /** The forge's clock, from the `Date` of its latest answer, so that ages hold when the two clocks differ. */
  now(): number;
}

/** The forge refused a call, or did not answer it. */
export class ForgeError extends Error {
  /** Null when no answer came. */
  readonly status: number | null;
  /** Set for a rate limit: the call did not land, and may be made again after this long. */
  readonly retryInMs: number | null;

  constructor(message: string, status: number | null, retryInMs: number | null = null) {
    super(message);
    this.name = "ForgeError";
    this.status = status;
    this.retryInMs = retryInMs;
  }
}

/** What a webhook delivery is about. It is only a nudge: nothing else in it is believed. */
export type Nudge =
  /** `fresh` marks a new pull request or push, which may wait behind work that is nearer to a merge. */
  { about: "pull"; pull: PullRef; fresh: boolean } | { about: "commit"; repo: RepoName; head: Sha };

export type Delivery =
  | {
      is: "nudge";
      nudge: Nudge;
      senderId: number | null;
      event: "review" | "comment" | "label" | "other";
      /** What a `fresh` one says the pull request now is. Good only for starting reads early. */
      says?: (Revision & { baseTip: Sha; author: Account }) | undefined;
    }
  | { is: "ignored" }
  | { is: "bad-signature" }
  | { is: "malformed" };
