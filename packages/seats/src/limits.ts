import type { Seat } from "@council/config";

/** How many bytes of each kind one conversation with a seat may hold. */
export interface Limits {
  part: number;
  /** A longer line is minified code or data, which no model reads well. */
  line: number;
  /** Each guideline file, the instructions, the description, the issue, and each list. */
  text: number;
  /** All tool results together. */
  tools: number;
}

/** Dense code runs at about three bytes a token. */
const BYTES_PER_TOKEN = 3;

/** A part is about 45,000 tokens at most: a model's recall falls off long before its window is full. */
const MOST: Limits = { part: 160_000, line: 20_000, text: 16_000, tools: 96_000 };

/** Of a small window. What is left over holds the prompt and the model's own turns. */
const SHARE: Limits = { part: 0.45, line: 0.2, text: 0.04, tools: 0.2 };

/** Rounds of tool calls. Each sends the whole conversation again. */
export const MOST_TOOL_STEPS = 8;

export const MOST_TOOL_CALLS = 24;

/** A seat that would need more is too small for the change: each part is a paid call that sees little of the rest. */
export const MOST_PARTS = 64;

export function limitsOf(seat: Seat): Limits {
  const room = Math.max(seat.contextTokens - seat.maxOutputTokens, seat.contextTokens / 2) * BYTES_PER_TOKEN;
  const limit = (kind: keyof Limits): number => Math.min(MOST[kind], Math.floor(room * SHARE[kind]));
  return { part: limit("part"), line: limit("line"), text: limit("text"), tools: limit("tools") };
}

export function hasTools(seat: Seat): boolean {
  return seat.tools && seat.route !== "command";
}
