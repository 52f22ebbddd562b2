import { z } from "zod";

export type SeatName = string;

export type Vote = "approve" | "object";

export const SEVERITIES = ["blocker", "major", "minor"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const findingShape = z.object({
  path: z.string(),
  /** In the new file. */
  line: z.number().nullable(),
  severity: z.enum(SEVERITIES),
  title: z.string(),
  detail: z.string(),
  suggestion: z.string().nullable(),
});
export type Finding = z.infer<typeof findingShape>;

/** Sorts the gravest first. */
export function bySeverity(one: Pick<Finding, "severity">, other: Pick<Finding, "severity">): number {
  return SEVERITIES.indexOf(one.severity) - SEVERITIES.indexOf(other.severity);
}

/** A file that a seat was not shown in full. Only `unread` rules out an approval. */
export interface Unseen {
  path: string;
  why: "lock" | "generated" | "ignored" | "binary" | "unread";
  /** Such as "12.4 kB" or "line 3 has 140,000 characters". */
  note: string;
}

export interface Usage {
  /** All prompt tokens, cached ones included. */
  inputTokens: number;
  outputTokens: number;
  usd: number;
}

/** What one seat made of one revision. */
export type Answer = {
  /** For an abstention, its cause in one sentence. */
  summary: string;
  findings: Finding[];
  unseen: Unseen[];
  usage: Usage;
} & ({ vote: Vote } | { vote: "abstain" });
