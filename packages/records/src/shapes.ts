import { findingShape } from "@council/rules";
import { z } from "zod";

const revision = { head: z.string(), base: z.string() };

const account = z.object({ id: z.number(), login: z.string(), bot: z.boolean() });

/** What a seat's worker keeps saying of itself. */
export const announcement = z.object({
  account,
  family: z.string(),
  model: z.string(),
  caps: z.object({ dailyUsd: z.number(), monthlyUsd: z.number() }),
  at: z.number(),
});
export type Announcement = z.infer<typeof announcement>;

/** The operator's council, as the verdict role has it. `fingerprint` changes with any setting that a decision reads. */
export const sitting = z.object({
  standing: z.array(z.string()),
  tieBreak: z.string().nullable(),
  enabled: z.array(z.string()),
  quorum: z.number(),
  fingerprint: z.string(),
});
export type Sitting = z.infer<typeof sitting>;

/**
 * What the verdict job wants from one seat on one pull request: an answer for this revision, later than the review
 * `after`. It brings what a seat's own token may not read. A newer order replaces it, which cancels the review.
 */
export const order = z.object({
  ...revision,
  after: z.number(),
  accountId: z.number(),
  throughClerk: z.boolean(),
  placedAt: z.number(),
  /** The other seats that were asked with it. */
  peers: z.array(z.string()),
  baseTip: z.string(),
  title: z.string(),
  description: z.string(),
  issue: z.object({ number: z.number(), title: z.string(), body: z.string() }).nullable(),
  checks: z.array(z.object({ name: z.string(), state: z.enum(["green", "pending", "red"]) })),
  instructions: z.string().nullable(),
  ignoredPaths: z.array(z.string()),
  claims: z.array(findingShape),
});
export type Order = z.infer<typeof order>;

/** Why a seat has not answered on a pull request yet, and when it tries again. */
export const trouble = z.object({
  ...revision,
  kind: z.enum(["passing", "unfinished", "seat", "budget", "failed"]),
  message: z.string(),
  since: z.number(),
  until: z.number(),
  /** For `budget`: what the next call may cost. */
  needsUsd: z.number().optional(),
});
export type Trouble = z.infer<typeof trouble>;

/** Why a seat's whole queue waits. `byVendor` is set when the vendor named the time. */
export const pause = z.object({ message: z.string(), until: z.number(), byVendor: z.boolean() });
export type Pause = z.infer<typeof pause>;

/** What a pull request will probably turn out to be. `fetchWith` is the base's tip, where the head is new to git. */
export const expectation = z.object({ ...revision, author: account.nullable(), fetchWith: z.string().optional() });
export type Expectation = z.infer<typeof expectation>;

/** From `council enqueue`. Like a comment command, it is about the revision that its sender saw. */
export const request = z.object({ ...revision, kind: z.enum(["look", "review"]) });
export type Request = z.infer<typeof request>;

export const PULL_STATES = [
  "needs-human",
  "error",
  "reviewing",
  "waiting",
  "approved",
  "objected",
  "draft",
  "idle",
] as const;

/** The latest decision about an open pull request, chiefly for the board and the sweep. No vote or gate reads it. */
export const summary = z.object({
  repo: z.string(),
  number: z.number(),
  ...revision,
  url: z.string(),
  title: z.string(),
  author: z.string().nullable(),
  state: z.enum(PULL_STATES),
  /** When it came into this state. */
  since: z.number(),
  reason: z.string(),
  /** Whether its own `council` status may be green. */
  green: z.boolean().optional(),
  seats: z.array(
    z.object({
      seat: z.string(),
      tieBreak: z.boolean(),
      is: z.enum(["approve", "object", "abstain", "asked", "unasked", "recused", "unknown"]),
      url: z.string().nullable(),
      note: z.string().nullable(),
    }),
  ),
  approvals: z.number(),
  objections: z.number(),
  verdict: z.enum(["approve", "object"]).nullable(),
  /** The sweep passes over the pull request while this matches, until `recheckAt`. */
  fingerprint: z.string(),
  recheckAt: z.number(),
});
export type Summary = z.infer<typeof summary>;

export const sweptRepo = z.object({ at: z.number(), error: z.string().nullable() });
export type SweptRepo = z.infer<typeof sweptRepo>;
