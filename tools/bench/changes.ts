import { createHash } from "node:crypto";
import { range } from "./sampling.ts";

export interface ChangeSize {
  name: string;
  files: number;
  /** Of the whole diff, roughly. */
  bytes: number;
}

export const SMALL: ChangeSize = { name: "3 files", files: 3, bytes: 3_000 };
export const MEDIUM: ChangeSize = { name: "20 files", files: 20, bytes: 35_000 };
/** Just under the most that the council reads. */
export const HUGE: ChangeSize = { name: "a 4 MB diff", files: 200, bytes: 4_000_000 };

export type Sources = Record<string, string>;

export interface Change {
  before: Sources;
  after: Sources;
}

const NOUNS = "order basket price stock invoice refund coupon parcel ledger tariff supplier batch".split(" ");
const VERBS = "load merge check round split reserve apply format".split(" ");
const LINES_AROUND = 30;
const LINES_REMOVED = 2;
/** What a file adds to a diff besides its new lines: the headers, the context and the removed lines. */
const OVERHEAD_BYTES = 720;
const LINE_BYTES = 59.5;

/** The same seed always gives the same line. */
export function codeLine(seed: string): string {
  const bytes = createHash("md5").update(seed).digest();
  const word = (words: string[], index: number): string => words[bytes.readUInt8(index) % words.length] ?? "";
  const call = `${word(NOUNS, 1)}s.${word(VERBS, 2)}(${word(NOUNS, 3)}.${word(NOUNS, 4)}, ${bytes.readUInt8(5)})`;
  return `const ${word(NOUNS, 0)}${bytes.readUInt16BE(6)} = await ${call};\n`;
}

export function codeLines(seed: string, count: number): string {
  return range(count)
    .map((line) => codeLine(`${seed}:${line}`))
    .join("");
}

/** Rewrites the middle of some files. Changes of different names share no file, so they never conflict. */
export function changeOf(name: string, { files, bytes }: ChangeSize): Change {
  const added = Math.round((bytes / files - OVERHEAD_BYTES) / LINE_BYTES);
  const version = (seed: string, lines: number): Sources =>
    Object.fromEntries(
      range(files).map((file) => {
        const path = `src/${name}/part-${file}.ts`;
        const [top, bottom] = ["top", "bottom"].map((end) => codeLines(path + end, LINES_AROUND));
        return [path, top + codeLines(path + seed, lines) + bottom];
      }),
    );
  return { before: version("before", LINES_REMOVED), after: version("after", added) };
}
