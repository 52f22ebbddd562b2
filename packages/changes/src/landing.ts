import type { Sha } from "@council/rules";
import type { ChangeRequest, ChangeResult, Outline } from "./change.ts";
import { compare } from "./files.ts";
import { decode, fieldsOf, type Git, run } from "./git.ts";
import { emptyTreeLike, withMerged } from "./history.ts";
import { TooLarge } from "./limits.ts";
import { patchIdOf } from "./patch-id.ts";
import { summariesByName } from "./summaries.ts";

export interface Fork {
  head: Sha;
  baseTip: Sha;
  mergeBases: Sha[];
}

/** The two trees whose difference a merge would land. */
interface Landing {
  from: string;
  to: string;
}

/** With several merge bases, a diff from any one of them can leave out what the merge brings, so it is merged here. */
function withLanding<T>(git: Git, fork: Fork, work: (git: Git, landing: Landing | null) => Promise<T>): Promise<T> {
  const { head, baseTip, mergeBases } = fork;
  if (mergeBases.length <= 1) return work(git, { from: mergeBases[0] ?? emptyTreeLike(head), to: head });
  return withMerged(git, [baseTip, head], (scratch, to) => work(scratch, to === null ? null : { from: baseTip, to }));
}

function startOf({ mergeBases: [only, another], baseTip }: Fork): Sha {
  return only !== undefined && another === undefined ? only : baseTip;
}

export function readOutline(repository: Git, fork: Fork): Promise<Outline> {
  return withLanding(repository, fork, async (git, landing) => {
    // However the conflicts are settled, no path changes that is the same in the head and in every merge base.
    const landings = landing ? [landing] : fork.mergeBases.map((from) => ({ from, to: fork.head }));
    const list = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"];
    const outputs = await Promise.all(landings.map(({ from, to }) => run(git, [...list, from, to])));
    return { mergeBase: startOf(fork), paths: [...new Set(outputs.flatMap(fieldsOf))].map(decode) };
  });
}

export async function readChange(repository: Git, fork: Fork, request: ChangeRequest): Promise<ChangeResult> {
  try {
    return await withLanding(repository, fork, async (git, landing) => {
      if (landing === null) {
        throw new TooLarge("the branch has several merge bases and conflicts, so what it would merge cannot be told");
      }
      const { files, patches } = await compare(git, {
        ...landing,
        renames: "found",
        summaries: (entries) => summariesByName(git, request, entries),
      });
      const patchId = await patchIdOf(git, patches);
      return { is: "change", change: { mergeBase: startOf(fork), head: fork.head, patchId, files } };
    });
  } catch (error) {
    if (error instanceof TooLarge) return { is: "too-large", why: error.message };
    throw error;
  }
}
