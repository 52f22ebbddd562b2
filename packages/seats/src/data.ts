import { createHash } from "node:crypto";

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
export function clip(text: string, mostBytes: number): string {
  if (bytesIn(text) <= mostBytes) return text;
  return `${Buffer.from(text).toString("utf8", 0, mostBytes)} [cut short]`;
}

/** Applies `redact` to every string in a JSON value, where escapes would hide a secret from a pass over its text. */
export function redactAll<Value>(value: Value, redact: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value, (_, inner) => (typeof inner === "string" ? redact(inner) : inner)));
}
