import { createHash, type Hash } from "node:crypto";
import type { Hunk } from "./change.ts";
import { type Bytes, decode, fieldsOf, type Git, GitError, linesOf, stream } from "./git.ts";
import { MOST_FILES, tooManyFiles } from "./limits.ts";
import { addToLandmark, type Landmark } from "./places.ts";

export interface Side {
  name: Bytes;
  mode: string;
  kind: "file" | "symlink" | "submodule";
  id: string;
}

/** One changed path. A side is null where the path does not exist. */
export interface Entry {
  /** The new name, or that of a deleted file. */
  name: Bytes;
  before: Side | null;
  after: Side | null;
}

export interface FilePatch extends Entry {
  /** Git compared no lines, because of a NUL byte or the file's size. */
  opaque: boolean;
  added: number;
  removed: number;
  hunks: Hunk[];
  /** Of the bytes of every line, kept or not, and of no line number. */
  digest: Hash;
  landmarks: Landmark[];
}

/** Asked before each line is held in memory. It may throw, which ends git. */
export type Keep = (entry: Entry, bytes: number) => boolean;

const DIFF = ["diff-tree", "-r", "-z", "--raw", "--patch", "--no-abbrev", "--unified=3", "--ignore-submodules=none"];
const MOST_FIELDS_PER_ENTRY = 3;

/** Streams one diff. Names come from the NUL-separated list that precedes the patch, and never from its headers. */
export async function readPatch(
  git: Git,
  args: string[],
  plan: (entries: Entry[]) => Promise<Keep>,
): Promise<FilePatch[]> {
  const chunks = stream(git, [...DIFF, ...args]);
  try {
    const { list, rest } = await readList(chunks);
    const files = parseList(list).map(emptyPatch);
    if (files.length > MOST_FILES) throw tooManyFiles();
    await readSections(linesOf(chunks, rest), files, await plan(files));
    return files;
  } finally {
    await chunks.return(undefined);
  }
}

async function readList(chunks: AsyncIterator<Bytes>): Promise<{ list: Bytes; rest: Bytes }> {
  let output = "";
  let fields = 0;
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    output += next.value;
    const end = output.indexOf("\0\0", output.length - next.value.length - 1);
    if (end >= 0) return { list: output.slice(0, end + 1), rest: output.slice(end + 2) };
    fields += fieldsOf(next.value).length;
    if (fields > MOST_FILES * MOST_FIELDS_PER_ENTRY) throw tooManyFiles();
  }
  return { list: output, rest: "" };
}

function parseList(list: Bytes): Entry[] {
  const fields = fieldsOf(list);
  const entries: Entry[] = [];
  for (let at = 0; at < fields.length; ) {
    const [oldMode = "", newMode = "", oldId = "", newId = "", status = ""] = (fields[at++] ?? "").slice(1).split(" ");
    const oldName = fields[at++] ?? "";
    const name = status.startsWith("R") ? (fields[at++] ?? "") : oldName;
    entries.push({ name, before: sideOf(oldName, oldMode, oldId), after: sideOf(name, newMode, newId) });
  }
  return entries;
}

function sideOf(name: Bytes, mode: string, id: string): Side | null {
  if (mode === "000000") return null;
  return { name, mode, id, kind: mode === "120000" ? "symlink" : mode === "160000" ? "submodule" : "file" };
}

function emptyPatch(entry: Entry): FilePatch {
  return { ...entry, opaque: false, added: 0, removed: 0, hunks: [], digest: createHash("sha256"), landmarks: [] };
}

export function sidesOf({ before, after }: Entry): Side[] {
  return [before, after].filter((side) => side !== null);
}

interface Section {
  file: FilePatch;
  /** The lines of a symlink or a submodule are git's own way to describe it. Notes say that better. */
  isText: boolean;
}

/** Git prints a change of type, such as a file that became a symlink, as a deletion and an addition. */
function sectionsOf(file: FilePatch): Section[] {
  return [...new Set(sidesOf(file).map((side) => side.kind))].map((kind) => ({ file, isText: kind === "file" }));
}

async function readSections(batches: AsyncIterable<Bytes[]>, files: FilePatch[], keep: Keep): Promise<void> {
  const sections = files.flatMap(sectionsOf);
  let seen = 0;
  let inHunk = false;
  for await (const lines of batches) {
    for (const line of lines) {
      if (line.startsWith("diff --git ")) {
        seen++;
        inHunk = false;
        continue;
      }
      const section = sections[seen - 1];
      if (!section?.isText) continue;
      if (line.startsWith("@@ ")) {
        inHunk = true;
        startHunk(section.file, line, keep);
      } else if (inHunk) addLine(section.file, line, keep);
      else if (line.startsWith("Binary files ")) section.file.opaque = true;
    }
  }
  if (seen !== sections.length) throw new GitError("git diff-tree printed a patch that does not fit its list of files");
}

function startHunk(file: FilePatch, header: Bytes, keep: Keep): void {
  const [, oldStart, newStart, text = ""] = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)$/s.exec(header) ?? [];
  const heading = decode(text);
  file.digest.update("@@\n");
  file.landmarks.push({ line: Number(oldStart), heading, lines: [] });
  if (keep(file, 0)) file.hunks.push({ oldStart: Number(oldStart), newStart: Number(newStart), heading, lines: [] });
}

function addLine(file: FilePatch, line: Bytes, keep: Keep): void {
  file.digest.update(`${line}\n`, "latin1");
  if (line[0] === "+") file.added++;
  if (line[0] === "-") file.removed++;
  if (line[0] === "-" || line[0] === " ") addToLandmark(file.landmarks.at(-1), line.slice(1));
  if (keep(file, line.length + 1)) file.hunks.at(-1)?.lines.push(decode(line).replaceAll("\0", "␀"));
}
