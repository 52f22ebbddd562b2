import { createHash } from "node:crypto";
import type { Sha } from "@council/rules";
import { type Git, nullIfNo, run } from "./git.ts";
import { withScratch } from "./scratch.ts";

export async function mergeBasesOf(git: Git, one: Sha, other: Sha): Promise<Sha[]> {
  return (await run(git, ["merge-base", "--all", one, other]).catch(nullIfNo))?.trim().split("\n") ?? [];
}

export async function isAncestor(git: Git, ancestor: Sha, of: Sha): Promise<boolean> {
  return (await run(git, ["merge-base", "--is-ancestor", ancestor, of]).catch(nullIfNo)) !== null;
}

export async function parentsOf(git: Git, commit: Sha): Promise<Sha[]> {
  return (await run(git, ["rev-list", "--parents", "--max-count=1", commit, "--"])).trim().split(" ").slice(1);
}

/** Gives `work` the tree that a merge would make, or null if it has conflicts. The tree lasts as long as `work`. */
export function withMerged<T>(
  git: Git,
  [base, head]: [Sha, Sha],
  work: (git: Git, tree: string | null) => Promise<T>,
): Promise<T> {
  return withScratch(git, async (scratch) => {
    const tree = await run(scratch, ["merge-tree", "--write-tree", "--no-messages", base, head]).catch(nullIfNo);
    return work(scratch, tree?.trim() ?? null);
  });
}

/** Git knows the empty tree without storing it, under the repository's own hash function. */
export function emptyTreeLike(commit: Sha): string {
  return createHash(commit.length === 40 ? "sha1" : "sha256")
    .update("tree 0\0")
    .digest("hex");
}
