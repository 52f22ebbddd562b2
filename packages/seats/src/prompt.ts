import { type Check, type Finding, GUIDELINE_FILES } from "@council/rules";
import { asData, cutToBytes, type Redact } from "./data.ts";
import { showFile, showPath } from "./patch.ts";
import type { Part } from "./plan.ts";
import PROMPT from "./prompt.md";
import type { ReviewRequest } from "./request.ts";

/** The same for every pull request on one base branch, so that vendors can cache it. */
export async function writeSystem(request: ReviewRequest, mostBytes: number, redact: Redact): Promise<string> {
  const texts = await Promise.all(GUIDELINE_FILES.map((name) => request.baseTree.read(name)));
  const sources = [...GUIDELINE_FILES.map((name) => `${name}, from the base branch`), "The repository's instructions"];
  const sections = [...texts, request.instructions].flatMap((text, index, all) =>
    // CLAUDE.md is often a copy of AGENTS.md.
    text?.trim() && all.indexOf(text) === index ? [`# ${sources[index]}\n${cutToBytes(redact(text), mostBytes)}`] : [],
  );
  return [PROMPT.trim(), ...sections].join("\n\n");
}

const TASKS = {
  difference:
    "You voted on an earlier revision. This is how the change differs since; the `patch` tool gives any file's whole patch. Vote on the whole change.",
  earlier:
    "Your findings on an earlier revision. A blocker stands until you find it fixed: list again each one that is not, and object.",
  claims: "Other reviewers disagreed. These are their claims: check each against the code, and keep only what holds.",
};

export function writePrompt(request: ReviewRequest, part: Part, mostBytes: number, redact: Redact): string {
  const bounded = (text: string): string => cutToBytes(redact(text), mostBytes);
  const findings = (task: string, list: Finding[]): string[] =>
    list.length > 0 ? [task, asData(showFindings(list, mostBytes, redact))] : [];
  const about = [
    `Title: ${bounded(request.title)}`,
    bounded(request.description),
    ...showIssue(request.issue, bounded),
  ];
  if (request.checks.length > 0) about.push(bounded(showChecks(request.checks)));
  const rest = part.rest.map((file) => showPath(file.path)).join("\n");
  return [
    "The pull request:",
    asData(about.filter(Boolean).join("\n\n")),
    ...(rest ? [`It also changes these ${part.rest.length} files, not shown here:`, asData(bounded(rest))] : []),
    ...(part.of > 1
      ? [`You have part ${part.number} of ${part.of}. The others are reviewed apart: judge this one.`]
      : []),
    part.shows === "difference" ? TASKS.difference : "Its patch:",
    asData(redact(part.files.map(showFile).join("\n")) || "No file changes."),
    ...findings(TASKS.earlier, part.earlier),
    ...findings(TASKS.claims, part.claims),
  ].join("\n");
}

export function writeSecondAsk(why: string): string {
  return `Your last reply could not be used: ${why}. Reply again, briefly, with only the JSON object.`;
}

function showIssue(issue: ReviewRequest["issue"], bounded: (text: string) => string): string[] {
  if (!issue) return [];
  const shown = bounded(`It closes issue ${issue.number}: ${issue.title}\n${issue.body}`);
  const cutTests = issue.body.split("\n").filter((line) => line.includes("DONE:") && !shown.includes(line));
  return [shown, bounded(cutTests.join("\n"))];
}

function showChecks(checks: Check[]): string {
  return (["red", "pending", "green"] as const)
    .flatMap((state) => {
      const names = checks.filter((check) => check.state === state).map((check) => check.name);
      return names.length > 0 ? [`Checks ${state}: ${names.join(", ")}`] : [];
    })
    .join("\n");
}

/** Enough for a finding's place and title. */
const LEAST_FINDING_BYTES = 300;

/** Each finding is cut on its own, so that a long one cannot push a blocker off the list. */
function showFindings(findings: Finding[], mostBytes: number, redact: Redact): string {
  const each = Math.max(LEAST_FINDING_BYTES, Math.floor(mostBytes / findings.length));
  return findings
    .map(
      ({ severity, path, line, title, detail }) => `${severity} ${path}${line ? `:${line}` : ""} ${title}: ${detail}`,
    )
    .map((text) => `- ${cutToBytes(redact(text), each)}`)
    .join("\n");
}
