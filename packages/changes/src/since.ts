import type { Change, ChangedFile, Span } from "./change.ts";
import { compare } from "./files.ts";
import { decode, type Git } from "./git.ts";
import { isAncestor, mergeBasesOf, withMerged } from "./history.ts";
import { TooLarge } from "./limits.ts";
import { SHOWN_FOR_WANT_OF_OTHER_TEXT } from "./notes.ts";
import type { SummaryOfName } from "./summaries.ts";

/** Replays the earlier patch on the new merge base, and compares the result with the new head. */
export async function readSince(git: Git, earlier: Span, change: Change): Promise<ChangedFile[] | null> {
  if (change.files.some(mayHaveGoneUnread)) return null;
  const [shared, descends] = await Promise.all([
    mergeBasesOf(git, earlier.head, change.mergeBase),
    isAncestor(git, change.mergeBase, change.head),
  ]);
  // Otherwise the merge below would replay more or less than the earlier patch.
  if (!descends || shared.join() !== earlier.mergeBase) return null;
  if (earlier.mergeBase === change.mergeBase) return differenceFrom(git, earlier.head, change);
  return withMerged(git, [change.mergeBase, earlier.head], async (scratch, replayed) =>
    replayed === null ? null : differenceFrom(scratch, replayed, change),
  );
}

function mayHaveGoneUnread(file: ChangedFile): boolean {
  return file.treatment === "unreadable" || file.notes.includes(SHOWN_FOR_WANT_OF_OTHER_TEXT);
}

async function differenceFrom(git: Git, from: string, change: Change): Promise<ChangedFile[] | null> {
  const treatments = new Map(change.files.map((file) => [file.path, file.treatment]));
  const summaryOfName: SummaryOfName = (name) => {
    const treatment = treatments.get(decode(name));
    return treatment === "lock" || treatment === "generated" || treatment === "ignored" ? treatment : null;
  };
  try {
    // As a rename, a file that the earlier patch had under a summarised name would arrive unread.
    const renames = "as-delete-and-add";
    const { files } = await compare(git, { from, to: change.head, renames, summaries: async () => summaryOfName });
    return files.some((file) => file.treatment === "unreadable") ? null : files;
  } catch (error) {
    if (error instanceof TooLarge) return null;
    throw error;
  }
}
