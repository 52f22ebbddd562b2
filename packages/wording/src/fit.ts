import { clip } from "@council/rules";
import { counted } from "./counted.ts";
import { inert } from "./inert.ts";

const CUT = " (cut for length)";
/** Kept back for the sentence that says how many items were left out. */
const NOTICE_CHARACTERS = 100;
const MOST_NAME_CHARACTERS = 200;

/** Renders as much of `text` as fits in `most` characters. It is cut before rendering, so no fence is left open. */
export function fit(text: string, most: number, render: (text: string) => string): string {
  for (let length = most; ; ) {
    const rendered = render(text.length <= length ? text : clip(text, Math.max(1, length - CUT.length)) + CUT);
    if (rendered.length <= most || length <= CUT.length) return rendered;
    length = Math.floor(Math.min(length, text.length) * Math.min(0.9, most / rendered.length));
  }
}

/** The name of a seat, a model or an account. */
export function fitName(name: string): string {
  return fit(name, MOST_NAME_CHARACTERS, inert);
}

export interface Listing<Item> {
  items: Item[];
  /** Renders one item, giving each of its long texts at most `allowance` characters. */
  render(item: Item, allowance: number): string;
  separator: string;
  /** What the items are, in the singular. */
  noun: string;
}

const SMALLEST_ALLOWANCE = 150;

/** All items whole if they fit; else all of them, the longest cut first; else the first ones and a count of the rest. */
export function fitAll<Item>({ items, render, separator, noun }: Listing<Item>, most: number): string {
  for (let allowance = most; ; allowance = Math.max(SMALLEST_ALLOWANCE, Math.floor(allowance * 0.7))) {
    const shown: string[] = [];
    let room = most - NOTICE_CHARACTERS;
    for (const item of items) {
      const text = render(item, allowance);
      room -= text.length + separator.length;
      if (room < 0) break;
      shown.push(text);
    }
    const left = items.length - shown.length;
    if (left === 0) return shown.join(separator);
    if (allowance <= SMALLEST_ALLOWANCE)
      return `${shown.join(separator)}\n\nLeft out for length: ${counted(left, noun)}.`;
  }
}

export function paragraphs(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
