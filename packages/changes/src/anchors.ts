import type { ChangedFile } from "./change.ts";

/** The text of a line of the new file, without its sign, or null if the diff does not show that line. */
export function lineText(files: ChangedFile[], path: string, line: number): string | null {
  const hunks = files.find((file) => file.path === path)?.hunks ?? [];
  // A hunk that starts at zero only removes lines.
  const hunk = hunks.findLast(({ newStart }) => newStart > 0 && newStart <= line);
  const newLines = hunk?.lines.filter((text) => text[0] === "+" || text[0] === " ");
  return (hunk && newLines?.[line - hunk.newStart]?.slice(1)) ?? null;
}

/** Whether a comment can be anchored to this line of the new file. */
export function showsLine(files: ChangedFile[], path: string, line: number): boolean {
  return lineText(files, path, line) !== null;
}
