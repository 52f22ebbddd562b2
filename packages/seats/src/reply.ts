import { type Finding, findingShape, SEVERITIES, type Vote } from "@council/rules";
import { z } from "zod";

export interface Reply {
  summary: string;
  findings: Finding[];
  verdict: Vote;
}

const replyShape = z.object({
  summary: z.string(),
  findings: z.array(
    findingShape.extend({
      line: z
        .int()
        .nullish()
        .transform((line) => (line && line > 0 ? line : null)),
      suggestion: z.string().nullable().default(null),
    }),
  ),
  verdict: z.enum(["approve", "object"]),
});

function strictObject(properties: Record<string, object>): Record<string, unknown> {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Written out, since zod's own has bounds that vendors' strict modes refuse. The verdict follows its reasons. */
export const REPLY_SCHEMA = strictObject({
  summary: { type: "string" },
  findings: {
    type: "array",
    items: strictObject({
      path: { type: "string" },
      line: { type: ["integer", "null"] },
      severity: { type: "string", enum: SEVERITIES },
      title: { type: "string" },
      detail: { type: "string" },
      suggestion: { type: ["string", "null"] },
    }),
  },
  verdict: { type: "string", enum: ["approve", "object"] },
});

export type ReadReply = { is: "reply"; reply: Reply } | { is: "unusable"; why: string };

/** What may stand before an approval: thinking, and words that only announce the reply. */
const BARE_LEAD_IN = /^((here is|here's|below is) )?((my|the) )?(review|reply|answer|assessment|result|json)[:.]?$|^$/i;

/** Keeps the search for the reply's start linear in the text. */
const MOST_STARTS = 20;

/**
 * The reply is the JSON object that ends the text. Prose may be quoting that object from the change, so an approval
 * counts only with no prose around it. `shown` is what the model was sent.
 */
export function readReply(text: string, shown: string): ReadReply {
  const closing = closingObject(text.trim().replace(/```$/, ""));
  if (!closing) return { is: "unusable", why: "it was not one JSON object" };
  const parsed = replyShape.safeParse(closing.value);
  if (!parsed.success) return { is: "unusable", why: "it did not have the shape asked for" };
  const reply = parsed.data;
  if (reply.verdict === "object") return { is: "reply", reply };
  if (reply.findings.some((finding) => finding.severity === "blocker")) {
    return { is: "unusable", why: "it approved, yet listed a blocker" };
  }
  const before = closing.before.trim().replace(/```(json)?$/i, "");
  const leadIn = before.split("</think>").at(-1) ?? "";
  const quoted = before !== "" && spellingsOf(reply.summary, closing.json).some((spelling) => shown.includes(spelling));
  if (quoted || !BARE_LEAD_IN.test(leadIn.trim())) return { is: "unusable", why: "its approval stood among prose" };
  return { is: "reply", reply };
}

/** A string as JSON usually spells it, and as this JSON does, which may be with escapes. */
function spellingsOf(text: string, json: string): string[] {
  const strings = json.match(/"[^"\\]*(?:\\.[^"\\]*)*"/g) ?? [];
  return [...new Set([JSON.stringify(text), ...strings.filter((spelling) => JSON.parse(spelling) === text)])];
}

function closingObject(text: string): { before: string; json: string; value: unknown } | null {
  const starts = [...text.matchAll(/\{\s*"(summary|findings|verdict|usage)"/g)].map((match) => match.index);
  for (const start of [0, ...starts.slice(-MOST_STARTS)]) {
    const json = text.slice(start);
    const value = parseJson(json);
    if (value !== undefined) return { before: text.slice(0, start), json, value };
  }
  return null;
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
