import type { Sha } from "@council/rules";
import type { ChangeRequest, ChangeResult, Outline } from "./change.ts";
import { compare } from "./files.ts";
import { type Bytes, decode, fieldsOf, type Git, GitError, run } from "./git.ts";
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

const LIST_PATHS = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];

/** With several merge bases, a diff from any one of them can leave out what the merge brings, so it is merged here. */
function withLanding<T>(git: Git, fork: Fork, work: (git: Git, landing: Landing | null) => Promise<T>): Promise<T> {
  const { head, baseTip, mergeBases } = fork;
  if (mergeBases.length <= 1) return work(git, { from: mergeBases[0] ?? emptyTreeLike(head), to: head });
  return withMerged(git, [baseTip, head], (scratch, to) => work(scratch, to === null ? null : { from: baseTip, to }));
}

function startOf({ mergeBases: [only, another], baseTip }: Fork): Sha {
  return only !== undefined && another === undefined ? only : baseTip;
}

export async function readOutline(git: Git, fork: Fork): Promise<Outline> {
  const mergeBase = startOf(fork);
  const names =
    mergeBase === fork.baseTip ? await landedNames(git, fork) : await namesOnMovedBase(git, fork, mergeBase);
  return { mergeBase, paths: [...new Set(names)].map(decode) };
}

function landedNames(repository: Git, fork: Fork): Promise<Bytes[]> {
  return withLanding(repository, fork, async (git, landing) => {
    // However the conflicts are settled, no path changes that is the same in the head and in every merge base.
    const landings = landing ? [landing] : fork.mergeBases.map((from) => ({ from, to: fork.head }));
    const outputs = await Promise.all(
      landings.map(({ from, to }) => run(git, [...LIST_PATHS, "--name-only", from, to])),
    );
    return outputs.flatMap(fieldsOf);
  });
}

/**
 * A merge follows the base's renames, so an edit to a file that the base no longer has can land on a protected path.
 * Which new file the forge takes for the old one is its own guess, so every file that the base added then counts.
 */
async function namesOnMovedBase(git: Git, { head, baseTip }: Fork, mergeBase: Sha): Promise<Bytes[]> {
  const input = `${head} ${mergeBase}\n${baseTip} ${mergeBase}\n`;
  const fields = fieldsOf(await run(git, [...LIST_PATHS, "--name-status", "--always", "--stdin"], { input }));
  // Each list is a commit's id, and then a status and a name for each path.
  const second = fields.findIndex((field, at) => at % 2 === 1 && field === baseTip);
  if (second < 0) throw new GitError("git diff-tree printed one list of files where two were asked for");
  const [ofHead, ofBase] = [fields.slice(1, second), fields.slice(second + 1)];
  const gone = new Set(namesWith(/D/, ofBase));
  const mayFollowRename = namesWith(/[MT]/, ofHead).some((name) => gone.has(name));
  return [...namesWith(/./, ofHead), ...(mayFollowRename ? namesWith(/A/, ofBase) : [])];
}

function namesWith(status: RegExp, list: Bytes[]): Bytes[] {
  return list.filter((_, at) => at % 2 === 1 && status.test(list[at - 1] ?? ""));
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
