import type { Change, ChangedFile, Tree } from "@council/changes";
import type { Check, Finding, Usage, Vote } from "@council/rules";
import type { Redact } from "./data.ts";

export interface ReviewRequest {
  title: string;
  description: string;
  /** The issue that the pull request closes. */
  issue: { number: number; title: string; body: string } | null;
  checks: Check[];
  /** The repository's own review instructions, from its settings on the default branch. */
  instructions: string | null;
  change: Change;
  headTree: Tree;
  /** The base branch's tip, where the guideline files are read. */
  baseTree: Tree;
  /** The seat's last vote on this base branch, and how the patch differs since (null when that cannot be told). */
  earlier: { vote: Vote; findings: Finding[]; since: ChangedFile[] | null } | null;
  /** For the tie-break only: what the standing seats found, without their names. */
  claims: Finding[];
}

/** What the caller does around each paid call. */
export interface ReviewHooks {
  /** Stops every call and child process; the review then rejects with the signal's reason. */
  signal: AbortSignal;
  /**
   * Called before each request to a model, or each run of a CLI or command, with the most it should cost. It may
   * wait, or throw a `SeatFault`. Call what it returns with the real usage (zero for a request that the vendor
   * turned away); leave it uncalled when the cost is unknown, and the estimate stands.
   */
  charge(estimateUsd: number): Promise<(usage: Usage) => Promise<void>>;
  /** Returns the text saved under `key`, or runs `ask` and saves its result, so that a retry pays for no part twice. */
  once(key: string, ask: () => Promise<string>): Promise<string>;
  /** Applied to all that goes to a model and all that comes back. */
  redact: Redact;
}

/** A fault that is not this revision's. Those that are end in an abstention instead. */
export class SeatFault extends Error {
  /**
   * `passing`: a 5xx or no connection. `unfinished`: a call that may have been paid for but never finished.
   * `seat`: a rate limit, a bad key, no credit, a missing program or a spent budget, which holds the seat's whole queue.
   */
  readonly kind: "passing" | "unfinished" | "seat";
  /** How long the vendor asked to be left alone, where it said. */
  readonly retryInMs: number | null;

  constructor(kind: SeatFault["kind"], message: string, retryInMs: number | null = null) {
    super(message);
    this.name = "SeatFault";
    this.kind = kind;
    this.retryInMs = retryInMs;
  }
}
