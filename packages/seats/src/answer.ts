import { type Answer, bySeverity, type Finding, type Unseen, type Usage } from "@council/rules";
import { addUsage, NO_USAGE } from "./cost.ts";
import { PARTLY_READ, type Part } from "./plan.ts";
import type { Reply } from "./reply.ts";

/** What came of one part. */
export type Judgement = { usage: Usage } & ({ is: "reply"; reply: Reply } | { is: "none"; why: string });

/** More than this many summaries say less than their findings do. */
const MOST_SUMMARIES = 3;

/** One answer from all the parts. Any objection is an objection, and an approval needs every part and no unread text. */
export function combine(judged: { part: Part; judgement: Judgement }[], notShown: Unseen[]): Answer {
  const usage = judged.map(({ judgement }) => judgement.usage).reduce(addUsage, NO_USAGE);
  const replies = judged.flatMap(({ judgement }) => (judgement.is === "reply" ? [judgement.reply] : []));
  const failed = judged.flatMap(({ part, judgement }) =>
    judgement.is === "none" ? [{ part, why: judgement.why }] : [],
  );
  // With no reply at all, the abstention's cause says more than a list of every file would.
  const unjudged = new Map(
    (replies.length > 0 ? failed : []).flatMap(({ part, why }) =>
      part.files.map(({ path }): [string, Unseen] => [path, { path, why: "unread", note: why }]),
    ),
  );
  const unseen = [...notShown.filter(({ path }) => !unjudged.has(path)), ...unjudged.values()];
  const findings = gravestFirst(replies.flatMap((reply) => reply.findings));
  const objections = replies.filter((reply) => reply.verdict === "object");

  if (objections.length > 0) {
    const record = [...unjudged.values()].slice(0, 1).map(partlyRead);
    return { vote: "object", summary: summarise(objections), findings: [...record, ...findings], unseen, usage };
  }
  if (failed[0]) return { vote: "abstain", summary: failed[0].why, findings, unseen, usage };
  const unread = unseen.find(({ why }) => why === "unread");
  if (unread) {
    const summary = `It found nothing to object to, but cannot approve text it did not read: ${unread.path} (${unread.note}).`;
    return { vote: "abstain", summary, findings, unseen, usage };
  }
  return { vote: "approve", summary: summarise(replies), findings, unseen, usage };
}

/** Findings are all that the next review learns of this one, and it must then read the whole patch. */
function partlyRead({ path, note }: Unseen): Finding {
  return { path, line: null, severity: "major", title: PARTLY_READ, detail: note, suggestion: null };
}

function gravestFirst(findings: Finding[]): Finding[] {
  const key = ({ path, line, title, severity }: Finding): string => JSON.stringify([path, line, title, severity]);
  const distinct = [...new Map(findings.map((finding) => [key(finding), finding])).values()];
  return distinct.sort(bySeverity);
}

function summarise(replies: Reply[]): string {
  const summaries = [...new Set(replies.map((reply) => reply.summary))];
  const more = summaries.length - MOST_SUMMARIES;
  return [...summaries.slice(0, MOST_SUMMARIES), ...(more > 0 ? [`${more} more parts got the same vote.`] : [])].join(
    "\n\n",
  );
}
