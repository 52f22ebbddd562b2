import type { ChangedFile, Hunk } from "@council/changes";
import type { Unseen } from "@council/rules";
import { bytesIn } from "./data.ts";

/** A number on every line would add a quarter to the tokens, and a model can count to ten. */
const NUMBER_EVERY = 10;

const TREATMENT_WORDS: Record<Unseen["why"], string> = {
  binary: "Binary file",
  lock: "Lock file",
  generated: "Generated file",
  ignored: "Skipped by the repository's settings",
  unread: "Could not be read",
};

export function inNewFile(line: string): boolean {
  return line.startsWith("+") || line.startsWith(" ");
}

export function inOldFile(line: string): boolean {
  return line.startsWith("-") || line.startsWith(" ");
}

/** A name with a line break in it could otherwise pass for another file's heading. */
export function showPath(path: string): string {
  return /[\p{Cc}\u2028\u2029]/u.test(path) ? JSON.stringify(path) : path;
}

export function showFile(file: ChangedFile): string {
  const lines = [`=== ${showPath(file.path)} (${file.status})`, ...file.notes.map(showPath)];
  if (file.oldPath !== null && !file.notes.join().includes(file.oldPath)) lines.push(`Was ${showPath(file.oldPath)}`);
  if (file.treatment !== "text") {
    lines.push(
      `${TREATMENT_WORDS[whyUnseen(file.treatment)]}, not shown${file.added + file.removed > 0 ? `: ${counts(file)}` : ""}`,
    );
  }
  return [...lines, ...file.hunks.map(showHunk)].join("\n");
}

function showHunk(hunk: Hunk): string {
  const shown = [`@@ ${hunk.newStart} ${hunk.heading}`.trimEnd()];
  let number = hunk.newStart;
  for (const line of hunk.lines) {
    if (inNewFile(line)) {
      if (number % NUMBER_EVERY === 0 && number > hunk.newStart) shown.push(`@@ ${number}`);
      number += 1;
    }
    shown.push(line);
  }
  return shown.join("\n");
}

export function counts(file: ChangedFile): string {
  return `+${file.added} -${file.removed} lines`;
}

function whyUnseen(treatment: Exclude<ChangedFile["treatment"], "text">): Unseen["why"] {
  return treatment === "unreadable" ? "unread" : treatment;
}

export interface Readable {
  files: ChangedFile[];
  unseen: Unseen[];
}

/** The files as a seat may be shown them, and what it is then not shown. */
export function readable(files: ChangedFile[], mostLineBytes: number): Readable {
  const unseen: Unseen[] = [];
  const shown = files.map((file) => {
    if (file.treatment !== "text") {
      unseen.push({ path: file.path, why: whyUnseen(file.treatment), note: file.notes.join("; ") || counts(file) });
    }
    const unread: string[] = [];
    const hunks = file.hunks.map((hunk) => withoutLongLines(hunk, mostLineBytes, unread));
    if (unread[0]) {
      const more = unread.length > 1 ? `, and ${unread.length - 1} more lines are too long` : "";
      unseen.push({ path: file.path, why: "unread", note: unread[0] + more });
    }
    return { ...file, hunks };
  });
  return { files: shown, unseen };
}

function withoutLongLines(hunk: Hunk, mostBytes: number, unread: string[]): Hunk {
  let [oldLine, newLine] = [hunk.oldStart - 1, hunk.newStart - 1];
  const lines = hunk.lines.map((line) => {
    oldLine += Number(inOldFile(line));
    newLine += Number(inNewFile(line));
    if (bytesIn(line) <= mostBytes) return line;
    const size = `${(line.length - 1).toLocaleString("en-US")} characters`;
    // A long line that is only context is no part of the change.
    if (line.startsWith("+")) unread.push(`line ${newLine} has ${size}`);
    if (line.startsWith("-")) unread.push(`removed line ${oldLine} has ${size}`);
    return `${line[0]}[a line of ${size}, not shown]`;
  });
  return { ...hunk, lines };
}
