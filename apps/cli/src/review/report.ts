import type { Answer, Finding, SeatName, Tally } from "@council/rules";
import { handOverReason, score } from "@council/wording";
import { oneLine } from "../terminal.ts";

/** What `council review --json` prints. */
export interface LocalResult extends Tally {
  outcome: "approve" | "object" | "split" | "short" | "abstained";
  base: string;
  head: string;
  quorum: number;
  seats: ({ seat: SeatName; model: string; tieBreak: boolean } & Answer)[];
}

export const EXIT_CODES: Record<LocalResult["outcome"], number> = {
  approve: 0,
  object: 1,
  split: 1,
  short: 1,
  abstained: 2,
};

function indented(text: string, by: number): string {
  return text.replace(/^/gm, " ".repeat(by));
}

function findingLines({ path, line, severity, title, detail, suggestion }: Finding): string[] {
  return [
    `  ${oneLine(path)}${line === null ? "" : `:${line}`}  ${severity}: ${oneLine(title)}`,
    indented(detail, 4),
    ...(suggestion === null ? [] : ["    Suggested:", indented(suggestion, 6)]),
  ];
}

function conclusion(result: LocalResult): string {
  switch (result.outcome) {
    case "approve":
      return `the council approves ${score(result)}`;
    case "object":
      return `the council objects ${score(result)}`;
    case "split":
      return handOverReason({ cause: "split", approvals: result.approvals, objections: result.objections }, new Map());
    case "short":
      return `no verdict: ${score(result)} is short of the quorum of ${result.quorum}`;
    case "abstained":
      return "no verdict: a seat could not vote";
  }
}

export function reportLines(result: LocalResult): string[] {
  const usd = result.seats.reduce((sum, { usage }) => sum + usage.usd, 0);
  return [
    ...result.seats.flatMap(({ seat, tieBreak, vote, summary, findings, unseen }) => [
      "",
      `${seat}${tieBreak ? " (tie-break)" : ""}: ${vote}`,
      indented(summary, 2),
      ...findings.flatMap(findingLines),
      ...unseen.map(({ path, why, note }) => `  Not seen: ${oneLine(`${path} (${why}, ${note})`)}`),
    ]),
    "",
    `Result: ${conclusion(result)}. It cost $${usd.toFixed(4)}.`,
  ];
}
