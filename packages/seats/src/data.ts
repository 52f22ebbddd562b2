import { createHash } from "node:crypto";

/** Removes the service's own secrets. */
export type Redact = (text: string) => string;

export function digest(...texts: string[]): string {
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex");
}

/** Short, since it is paid for twice in every block. Safety comes from its absence in the text, not its length. */
const MARK_LENGTH = 8;

/** Marks text as data, with a mark that the text does not hold and so cannot close. */
export function asData(text: string): string {
  let mark = digest(text).slice(0, MARK_LENGTH);
  while (text.includes(mark)) mark = digest(mark).slice(0, MARK_LENGTH);
  return `<data ${mark}>\n${text}\n</data ${mark}>`;
}

export function bytesIn(text: string): number {
  return Buffer.byteLength(text);
}

/** Cuts text to about `mostBytes`, and says so. Redact first: half a secret is no longer recognised. */
export function cutToBytes(text: string, mostBytes: number): string {
  if (bytesIn(text) <= mostBytes) return text;
  return `${Buffer.from(text).toString("utf8", 0, mostBytes)} [cut short]`;
}

/** A cause is shown in a status or a comment, and a vendor's error may be a whole web page. */
const MOST_CAUSE_BYTES = 400;

export function asCause(words: string, redact: Redact): string {
  return cutToBytes(redact(words).replace(/\s+/g, " ").trim(), MOST_CAUSE_BYTES);
}

/** Applies `redact` to every string in a JSON value, where escapes would hide a secret from a pass over its text. */
export function redactAll<Value>(value: Value, redact: Redact): Value {
  return JSON.parse(JSON.stringify(value, (_, inner) => (typeof inner === "string" ? redact(inner) : inner)));
}
