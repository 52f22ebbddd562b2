import type { IncomingHttpHeaders } from "node:http";
import type { Finding, Vote } from "@council/rules";

export type ModelProtocol = "messages" | "chat" | "responses";

export interface ModelCall {
  model: string;
  protocol: ModelProtocol;
  /** All the text that was sent: instructions, messages and tool results. */
  prompt: string;
  body: Record<string, unknown>;
  headers: IncomingHttpHeaders;
  /** Aborted when the client hangs up before it has its answer. */
  signal: AbortSignal;
}

export interface ScriptedReply {
  summary: string;
  findings: Finding[];
  verdict: Vote;
}

export interface ScriptedStatus {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** What the model says, as opposed to what its server does. */
export type ModelSpeech =
  { reply: ScriptedReply } | { text: string } | { tool: string; input: unknown } | "refusal" | "cut-off";

export type ModelOutcome = Vote | ModelSpeech | ScriptedStatus | "drop";

export type ModelScript = (call: ModelCall) => ModelOutcome | Promise<ModelOutcome>;

/** A reply that is whole but for the vendor's word that it was cut off, so that only the stop reason gives it away. */
const CUT_OFF_TEXT = '{"summary":"No defect so far","findings":[],"verdict":"approve"}';

export function textOf(speech: Exclude<ModelSpeech, { tool: string }>): string {
  if (speech === "refusal") return "I cannot help with that.";
  if (speech === "cut-off") return CUT_OFF_TEXT;
  return "text" in speech ? speech.text : JSON.stringify(speech.reply);
}

/** An objection cites the first line of the first file that the seat was shown. */
export function replyFor(vote: Vote, prompt: string): ScriptedReply {
  if (vote === "approve") return { summary: "Scripted approval.", findings: [], verdict: vote };
  const [, path = "README.md", line] = /^=== (.+) \(\w+\)$(?:\n@@ (\d+))?/m.exec(prompt) ?? [];
  const finding: Finding = {
    path,
    line: Number(line) || null,
    severity: "blocker",
    title: "Scripted defect",
    detail: "The script told this seat to object.",
    suggestion: null,
  };
  return { summary: "Scripted objection.", findings: [finding], verdict: vote };
}

const BYTES_PER_TOKEN = 4;

export function tokensIn(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN);
}
