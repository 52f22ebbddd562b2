import { type Blob, readBlobs } from "./blobs.ts";
import type { ChangedFile } from "./change.ts";
import { type Content, contentOf, hasBinaryName, SAMPLE_BYTES } from "./content.ts";
import { decode, type Git, GitError } from "./git.ts";
import { MOST_TEXT_BYTES, tooMuchText } from "./limits.ts";
import { entryNotes, lineNotes, SHOWN_FOR_WANT_OF_OTHER_TEXT, sizeNote } from "./notes.ts";
import { type Entry, type FilePatch, type Keep, readPatch, type Side, sidesOf } from "./patch.ts";
import { leavesSummary, type Summary, type SummaryOfName, summaryOf } from "./summaries.ts";

export interface Comparison {
  from: string;
  to: string;
  renames: "found" | "as-delete-and-add";
  summaries(entries: Entry[]): Promise<SummaryOfName>;
}

/** Git's own default, stated so that no configuration changes it. The search grows with its square. */
const FIND_RENAMES = ["--find-renames", "-l1000"];

interface Plan {
  summary: Summary | null;
  /** Its name gives reason to look at its content before any line is shown. */
  doubted: boolean;
}

/** Bytes of hunks so far. Those of summarised files are held too, while they fit, in case they are all there is. */
interface Tally {
  shown: number;
  summarised: number;
}

interface Sorted extends Plan {
  patch: FilePatch;
  /** Null where git's lines are taken as they are. */
  content: Content | null;
}

/** Compares two trees and decides how each file is put before a seat. Throws `TooLarge` as soon as that is known. */
export async function compare(git: Git, how: Comparison): Promise<{ files: ChangedFile[]; patches: FilePatch[] }> {
  const tally: Tally = { shown: 0, summarised: 0 };
  const plans = new Map<Entry, Plan>();
  const renames = how.renames === "found" ? FIND_RENAMES : ["--no-renames"];
  const patches = await readPatch(git, [...renames, how.from, how.to], async (entries) => {
    const summaryOfName = await how.summaries(entries);
    for (const entry of entries) plans.set(entry, planFor(entry, summaryOfName));
    return keepWithin(tally, plans);
  });

  const isDoubted = (patch: FilePatch): boolean => patch.opaque || plans.get(patch)?.doubted === true;
  const blobOf = await sample(git, patches, isDoubted);
  const sorted = patches.map((patch): Sorted => {
    const doubted = isDoubted(patch);
    return {
      patch,
      doubted,
      summary: plans.get(patch)?.summary ?? null,
      content: doubted ? contentOf(patch, blobOf) : null,
    };
  });

  const summarises = sorted.some((file) => file.summary === null && changesText(file));
  if (!summarises) show(tally, tally.summarised);
  const shown = sorted.filter((file) => !summarises || file.summary === null);
  for (const { patch, content } of shown) if (content === "oversize") show(tally, growthOf(patch, blobOf));
  const textPatches = shown.filter((file) => file.content === "text").map((file) => file.patch);
  const forced = await readAsText(git, how, textPatches, tally);
  return { files: sorted.map((file) => present(file, summarises, forced.get(file.patch), blobOf)), patches };
}

function planFor(entry: Entry, summaryOfName: SummaryOfName): Plan {
  const files = sidesOf(entry).filter((side) => side.kind === "file");
  return {
    summary: summaryOf(entry, summaryOfName),
    doubted: files.some((side) => hasBinaryName(side.name) || leavesSummary(entry, summaryOfName)),
  };
}

function show(tally: Tally, bytes: number): true {
  tally.shown += bytes;
  if (tally.shown > MOST_TEXT_BYTES) throw tooMuchText();
  return true;
}

function keepWithin(tally: Tally, plans: Map<Entry, Plan>): Keep {
  return (entry, bytes) => {
    const plan = plans.get(entry);
    if (plan?.doubted) return false;
    if (!plan?.summary) return show(tally, bytes);
    tally.summarised += bytes;
    return tally.summarised <= MOST_TEXT_BYTES;
  };
}

/** Reads the start of each doubted file, and the target of each symlink. */
async function sample(
  git: Git,
  patches: FilePatch[],
  isDoubted: (patch: FilePatch) => boolean,
): Promise<(side: Side) => Blob> {
  const sides = patches.flatMap((patch) =>
    sidesOf(patch).filter((side) => side.kind === "symlink" || (side.kind === "file" && isDoubted(patch))),
  );
  const blobs = new Map<string, Blob>();
  for await (const blob of readBlobs(git, [...new Set(sides.map((side) => side.id))], SAMPLE_BYTES)) {
    blobs.set(blob.id, blob);
  }
  return (side) => {
    const blob = blobs.get(side.id);
    if (blob === undefined) throw new GitError(`git cat-file failed: unable to read ${side.id}`);
    return blob;
  };
}

function changesText({ patch, content }: Sorted): boolean {
  return content === null ? patch.hunks.length > 0 : content === "text" && patch.before?.id !== patch.after?.id;
}

/** The least text that a diff of the file could have. */
function growthOf({ before, after }: Entry, blobOf: (side: Side) => Blob): number {
  const size = (side: Side | null): number => (side?.kind === "file" ? blobOf(side).size : 0);
  return Math.abs(size(after) - size(before));
}

/** Makes git compare files as text. A renamed one comes as a whole deletion and a whole addition. */
async function readAsText(
  git: Git,
  { from, to }: Comparison,
  patches: FilePatch[],
  tally: Tally,
): Promise<Map<FilePatch, FilePatch[]>> {
  const namesOf = (patch: FilePatch): string[] => [...new Set(sidesOf(patch).map((side) => side.name))];
  const wanted = new Set(patches.flatMap(namesOf));
  if (wanted.size === 0) return new Map();
  const args = ["--text", "--no-renames", from, to, "--", ...[...wanted].map(decode)];
  const read = await readPatch(git, args, async () => (entry, bytes) => wanted.has(entry.name) && show(tally, bytes));
  const byName = new Map(read.map((patch) => [patch.name, patch]));
  // A name that is not UTF-8 cannot be passed to git, so its file is left out here and counts as unreadable.
  const found = patches.filter((patch) => namesOf(patch).every((name) => byName.has(name)));
  return new Map(found.map((patch) => [patch, namesOf(patch).flatMap((name) => byName.get(name) ?? [])]));
}

function present(
  { patch, summary, content }: Sorted,
  summarises: boolean,
  forced: FilePatch[] | undefined,
  blobOf: (side: Side) => Blob,
): ChangedFile {
  const { before, after } = patch;
  const parts = content === null ? [patch] : forced;
  const treatment = content === "binary" ? content : (summarises && summary) || (parts ? "text" : "unreadable");
  const hunks = treatment === "text" ? (parts ?? []).flatMap((part) => part.hunks) : [];
  const oldPath = before && before.name !== patch.name ? decode(before.name) : null;
  return {
    path: decode(patch.name),
    oldPath,
    status: !before ? "added" : !after ? "deleted" : oldPath === null ? "modified" : "renamed",
    notes: [
      ...entryNotes(patch, blobOf),
      ...(content !== null && !parts ? [sizeNote(patch, content, blobOf)] : []),
      ...(summary !== null && treatment === "text" ? [SHOWN_FOR_WANT_OF_OTHER_TEXT] : []),
      ...lineNotes(hunks),
    ],
    treatment,
    added: (parts ?? []).reduce((sum, part) => sum + part.added, 0),
    removed: (parts ?? []).reduce((sum, part) => sum + part.removed, 0),
    hunks,
  };
}
