import { showsLine } from "@council/changes/anchors";
import type { ChangedFile } from "@council/changes/change";
import type { InlineComment, NewReview } from "@council/forge/forge";
import { type Answer, bySeverity, type Finding, type Sha, type Unseen } from "@council/rules";
import { counted } from "./counted.ts";
import { headlineOf, placedHeadlineOf, placeOf } from "./finding.ts";
import { fit, fitAll, fitName, paragraphs } from "./fit.ts";
import { fence, inert, inertBlock, survivesFence } from "./inert.ts";

export interface ReviewDraft {
  seat: string;
  model: string;
  /** The seat has no account of its own. */
  viaClerk: boolean;
  answer: Answer;
  files: ChangedFile[];
  /** The earlier head with the same patch, whose vote this repeats. */
  carriedFrom: Sha | null;
  /** Whether an earlier review has commented on this finding's line. Asked only of lines that the diff shows. */
  alreadyInline(finding: Finding): boolean;
  /** Goes last, as it is. */
  marker: string;
  /** `block` is GitHub's suggestion, which can be committed with a click. */
  suggestions: "block" | "fence";
  estimatedPrice: boolean;
}

export type RenderedReview = Pick<NewReview, "body" | "bodyWithoutAnchors" | "comments">;

/** GitHub refuses a longer review or comment. */
const MOST_BODY_CHARACTERS = 65_536;
const MOST_SUMMARY_CHARACTERS = 8_000;
const MOST_UNSEEN_CHARACTERS = 8_000;
const MOST_INLINE_TEXT_CHARACTERS = 16_000;
/** More would bury the diff, and GitHub times out on a review with hundreds. */
const MOST_INLINE_COMMENTS = 50;

export const VOTE_WORDS: Record<Answer["vote"], string> = {
  approve: "approves",
  object: "objects",
  abstain: "abstains",
};

const UNSEEN_WORDS: Record<Unseen["why"], string> = {
  unread: "**not read**",
  binary: "binary",
  lock: "a lock file",
  generated: "marked as generated on the base branch",
  ignored: "ignored by the repository's settings",
};

export function renderReview(draft: ReviewDraft): RenderedReview {
  const findings = draft.answer.findings.toSorted(bySeverity);
  const comments: InlineComment[] = [];
  const others: Finding[] = [];
  for (const finding of findings) {
    const line = comments.length < MOST_INLINE_COMMENTS ? anchorOf(finding, draft) : null;
    if (line === null) others.push(finding);
    else comments.push({ path: finding.path, line, body: inlineBody(finding, draft.suggestions) });
  }
  return { body: bodyOf(draft, others, comments.length), bodyWithoutAnchors: bodyOf(draft, findings, 0), comments };
}

function anchorOf(finding: Finding, { carriedFrom, files, alreadyInline }: ReviewDraft): number | null {
  // A carried vote's line numbers are those of the earlier head, and a rebase may have moved them.
  if (carriedFrom !== null || finding.line === null) return null;
  return showsLine(files, finding.path, finding.line) && !alreadyInline(finding) ? finding.line : null;
}

function inlineBody(finding: Finding, style: ReviewDraft["suggestions"]): string {
  return paragraphs(headlineOf(finding), explanationOf(finding, MOST_INLINE_TEXT_CHARACTERS, style));
}

function explanationOf({ detail, suggestion }: Finding, allowance: number, style: ReviewDraft["suggestions"]): string {
  return paragraphs(
    fit(detail, allowance, inertBlock),
    suggestion?.trim() ? fixOf(suggestion, allowance, style) : null,
  );
}

function fixOf(suggestion: string, allowance: number, style: ReviewDraft["suggestions"]): string {
  const code = suggestion.replace(/\n$/, "");
  // A fix that had to be cut or altered must not be one click from a commit.
  if (style === "block" && code.length <= allowance && survivesFence(code)) return fence(code, "suggestion");
  return `Suggested fix:\n\n${fit(code, allowance, fence)}`;
}

function bodyOf(draft: ReviewDraft, findings: Finding[], inline: number): string {
  const { seat, answer, marker } = draft;
  const top = paragraphs(
    `### ${fitName(seat)} ${VOTE_WORDS[answer.vote]}`,
    fit(answer.summary, MOST_SUMMARY_CHARACTERS, inertBlock),
    inline > 0 && `See ${counted(inline, "finding")} beside the code.`,
    findings.length > 0 && (inline > 0 ? "#### Other findings" : "#### Findings"),
  );
  const bottom = paragraphs(unseenOf(answer.unseen), footerOf(draft), marker);
  const render = (finding: Finding, allowance: number): string =>
    paragraphs(placedHeadlineOf(finding), explanationOf(finding, allowance, "fence"));
  const room = MOST_BODY_CHARACTERS - paragraphs(top, " ", bottom).length;
  return paragraphs(top, fitAll({ items: findings, render, separator: "\n\n", noun: "finding" }, room), bottom);
}

function unseenOf(unseen: Unseen[]): string | null {
  if (unseen.length === 0) return null;
  const items = unseen.toSorted((one, other) => Number(other.why === "unread") - Number(one.why === "unread"));
  const render = ({ path, why, note }: Unseen, allowance: number): string =>
    `- ${placeOf({ path, line: null })}: ${[UNSEEN_WORDS[why], fit(note, allowance, inert)].filter(Boolean).join("; ")}`;
  return paragraphs("#### Not seen", fitAll({ items, render, separator: "\n", noun: "file" }, MOST_UNSEEN_CHARACTERS));
}

function footerOf({ model, viaClerk, carriedFrom, answer, estimatedPrice }: ReviewDraft): string {
  const { inputTokens, outputTokens, usd } = answer.usage;
  const spent = [
    `${counted(inputTokens, "token")} in, ${outputTokens.toLocaleString("en-US")} out`,
    `${dollars(usd)}${estimatedPrice && usd > 0 ? " at an estimated price" : ""}`,
  ];
  const parts = [
    fitName(model),
    ...(carriedFrom === null
      ? spent
      : [`carried over from ${carriedFrom.slice(0, 10)} at no cost: the patch is the same`]),
    ...(viaClerk ? ["posted by the clerk, as this seat has no account"] : []),
  ];
  return `<sub>${parts.join(" · ")}</sub>`;
}

function dollars(usd: number): string {
  return usd > 0 && usd < 0.0001 ? "under $0.0001" : `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;
}
