import type { Finding } from "./answer.ts";
import type { Pull } from "./pull.ts";

const CLOSES =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+\/[\w.-]+)?#|https?:\/\/\S+\/([\w.-]+\/[\w.-]+)\/issues\/)(\d{1,9})\b/gi;

/** The first issue of its own repository that a pull request says it closes. */
export function closedIssue({ repo, title, description }: Pick<Pull, "repo" | "title" | "description">): number | null {
  // A template's example, left in a comment, closes nothing.
  const text = `${title}\n${description}`.replace(/<!--[\s\S]*?(-->|$)/g, "");
  for (const [, named, linked, number] of text.matchAll(CLOSES)) {
    if ((named ?? linked ?? repo).toLowerCase() === repo) return Number(number);
  }
  return null;
}

/** What the tie-break is asked to check: both sides' findings, in an order that does not tell whose they are. */
export function claimsOf(answers: { vote: string; summary: string; findings: Finding[] }[]): Finding[] {
  return answers
    .flatMap(({ vote, summary, findings }): Finding[] =>
      vote === "object" && findings.length === 0
        ? [{ path: "", line: null, severity: "blocker", title: "An objection", detail: summary, suggestion: null }]
        : findings,
    )
    .toSorted(
      (one, other) =>
        one.path.localeCompare(other.path) ||
        (one.line ?? 0) - (other.line ?? 0) ||
        one.title.localeCompare(other.title),
    );
}
