import type { ChangedFile, Hunk } from "@council/changes";
import { bytesIn } from "./data.ts";
import { inNewFile, inOldFile, showFile } from "./patch.ts";

export function sizeOf(files: ChangedFile[]): number {
  return files.reduce((sum, file) => sum + bytesIn(showFile(file)) + 1, 0);
}

/** Splits files into parts of about `mostBytes`, in their order, so that a folder's files stay together. */
export function splitIntoParts(files: ChangedFile[], mostBytes: number): ChangedFile[][] {
  const pieces = files.flatMap((file) => (sizeOf([file]) > mostBytes ? splitFile(file, mostBytes) : [file]));
  return pack(pieces, (piece) => sizeOf([piece]), mostBytes);
}

/** Room for a line break and a line's share of the line numbers. */
const LINE_OVERHEAD = 2;

function lineSize(line: string): number {
  return bytesIn(line) + LINE_OVERHEAD;
}

function hunkSize(hunk: Hunk): number {
  return hunk.lines.reduce((sum, line) => sum + lineSize(line), lineSize(`@@ ${hunk.newStart} ${hunk.heading}`));
}

function splitFile(file: ChangedFile, mostBytes: number): ChangedFile[] {
  const hunks = file.hunks.flatMap((hunk) => splitHunk(hunk, mostBytes));
  return pack(hunks, hunkSize, mostBytes).map((some, index, all) => ({
    ...file,
    notes: [...file.notes, `Piece ${index + 1} of ${all.length} of this file's patch`],
    hunks: some,
  }));
}

function splitHunk(hunk: Hunk, mostBytes: number): Hunk[] {
  let { oldStart, newStart } = hunk;
  return pack(hunk.lines, lineSize, mostBytes).map((lines) => {
    const piece = { ...hunk, oldStart, newStart, lines };
    oldStart += lines.filter(inOldFile).length;
    newStart += lines.filter(inNewFile).length;
    return piece;
  });
}

/** Always gives at least one group, so that an empty change is still put to the seat. */
function pack<Item>(items: Item[], size: (item: Item) => number, mostBytes: number): Item[][] {
  let group: Item[] = [];
  let filled = 0;
  const groups = [group];
  for (const item of items) {
    const bytes = size(item);
    if (group.length > 0 && filled + bytes > mostBytes) {
      group = [];
      filled = 0;
      groups.push(group);
    }
    group.push(item);
    filled += bytes;
  }
  return groups;
}
