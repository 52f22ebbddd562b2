import type { Blob } from "./blobs.ts";
import type { Hunk } from "./change.ts";
import type { Content } from "./content.ts";
import { decode } from "./git.ts";
import { type Entry, type Side, sidesOf } from "./patch.ts";

type BlobOf = (side: Side) => Blob;

export const SHOWN_FOR_WANT_OF_OTHER_TEXT = "usually summarised, but shown because no other text changed";

const EXECUTABLE = "100755";
const CONTENT_WORDS: Record<Content, string> = {
  text: "text",
  binary: "binary file",
  oversize: "text too large to compare",
  unclear: "neither readable text nor a known kind of binary file",
};

/** What happened to a path's name, type and mode. Names are quoted, since they can hold line breaks. */
export function entryNotes({ before, after }: Entry, blobOf: BlobOf): string[] {
  const notes: string[] = [];
  if (before && after && before.name !== after.name) notes.push(`renamed from ${JSON.stringify(decode(before.name))}`);
  const [was, is] = [before, after].map((side) => side && describe(side, blobOf));
  if (was && is) notes.push(...(was !== is ? [`was ${was}, now ${is}`] : after?.kind === "file" ? [] : [is]));
  else if (after && (after.kind !== "file" || after.mode === EXECUTABLE)) notes.push(`added as ${is}`);
  else if (before && before.kind !== "file") notes.push(`was ${was}`);
  return notes;
}

function describe(side: Side, blobOf: BlobOf): string {
  if (side.kind === "symlink") return `a symlink to ${JSON.stringify(decode(blobOf(side).start))}`;
  if (side.kind === "submodule") return `a submodule at commit ${side.id}`;
  return `${side.mode === EXECUTABLE ? "an executable" : "a regular"} file (mode ${side.mode})`;
}

export function sizeNote(entry: Entry, content: Content, blobOf: BlobOf): string {
  const files = sidesOf(entry).filter((side) => side.kind === "file");
  const [first, second] = files.map((side) => sizeInWords(blobOf(side).size));
  return `${CONTENT_WORDS[content]}, ${second && second !== first ? `${second} (was ${first})` : first}`;
}

function sizeInWords(bytes: number): string {
  if (bytes < 1_000) return `${bytes} ${bytes === 1 ? "byte" : "bytes"}`;
  return bytes < 1_000_000 ? `${(bytes / 1_000).toFixed(1)} kB` : `${(bytes / 1_000_000).toFixed(1)} MB`;
}

/** Differences that a reader of the lines could not see. */
export function lineNotes(hunks: Hunk[]): string[] {
  const has = (pattern: RegExp): boolean => hunks.some((hunk) => hunk.lines.some((line) => pattern.test(line)));
  const notes: string[] = [];
  if (has(/␀/)) notes.push("␀ stands for a NUL byte");
  if (has(/\uFFFD/)) notes.push("\uFFFD stands for bytes that are not UTF-8");
  const [removedCrlf, addedCrlf] = [has(/^-.*\r$/s), has(/^\+.*\r$/s)];
  if (addedCrlf && !removedCrlf && has(/^-/)) notes.push("added lines end in CRLF, and removed lines do not");
  if (removedCrlf && !addedCrlf && has(/^\+/)) notes.push("removed lines end in CRLF, and added lines do not");
  return notes;
}
