import type { Sha } from "@council/rules";
import type { Repository } from "./change.ts";
import { type Git, GitError } from "./git.ts";
import { isAncestor, mergeBasesOf, parentsOf, withMerged } from "./history.ts";
import { type Fork, readChange, readOutline } from "./landing.ts";
import type { Memo } from "./memo.ts";
import { readSince } from "./since.ts";
import { openTree } from "./tree.ts";

/** Runs `work` once the commits, and all that they reach, are present. */
export type WithCommits = <T>(commits: Sha[], work: (git: Git) => Promise<T>) => Promise<T>;

export function openRepository(withCommits: WithCommits, memo: Memo): Repository {
  // Commit ids become arguments and file names, so nothing else may pass for one.
  const using: WithCommits = async (commits, work) => {
    const wrong = commits.find((commit) => !/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(commit));
    if (wrong !== undefined) throw new GitError(`${JSON.stringify(wrong)} is not a full commit id`);
    return withCommits(commits, work);
  };

  async function fetch(commits: Sha[]): Promise<void> {
    await using(commits, async () => {});
  }

  function onFork<T>(head: Sha, baseTip: Sha, work: (git: Git, fork: Fork) => Promise<T>): Promise<T> {
    return using([head, baseTip], async (git) => {
      const mergeBases = await memo(["merge-bases", head, baseTip], () => mergeBasesOf(git, baseTip, head));
      return work(git, { head, baseTip, mergeBases });
    });
  }

  return {
    fetch,
    outline: (head, baseTip) => memo(["outline", head, baseTip], () => onFork(head, baseTip, readOutline)),
    change: (request) =>
      memo(["change", request.head, request.baseTip, ...request.ignored], () =>
        onFork(request.head, request.baseTip, (git, fork) => readChange(git, fork, request)),
      ),
    async changeSince(earlier, change) {
      const summarised = change.files.map((file) => file.treatment).join();
      try {
        return await memo(["since", earlier.mergeBase, earlier.head, change.mergeBase, change.head, summarised], () =>
          using([earlier.head, change.head], (git) => readSince(git, earlier, change)),
        );
      } catch (error) {
        // The forge may have dropped the earlier head. Whatever the cause, the whole change can still be read.
        if (error instanceof GitError) return null;
        throw error;
      }
    },
    conflicts: (head, baseTip) =>
      memo(["conflicts", head, baseTip], () =>
        onFork(head, baseTip, async (git, { mergeBases }) =>
          mergeBases.length === 0 ? true : withMerged(git, [baseTip, head], async (_, tree) => tree === null),
        ),
      ),
    parents: (commit) => memo(["parents", commit], () => using([commit], (git) => parentsOf(git, commit))),
    isAncestor: (ancestor, of) =>
      memo(["ancestor", ancestor, of], () => using([ancestor, of], (git) => isAncestor(git, ancestor, of))),
    tree: (commit) => openTree(commit, (work) => using([commit], work), memo),
  };
}
