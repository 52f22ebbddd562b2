import type { Sha } from "@council/rules";
import { checkFault } from "./checks.ts";
import { record } from "./issues.ts";
import { branchMoved, setState } from "./pulls.ts";
import { isVote } from "./reviews.ts";
import {
  canWrite,
  found,
  type MergeMethod,
  type Pull,
  Refusal,
  type Ruleset,
  roleOf,
  type User,
  type World,
} from "./state.ts";

const METHOD_NAMES = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" } as const;

function baseTip(pull: Pull): Sha {
  return found(pull.repo.git.tip(pull.base));
}

async function isBehind(pull: Pull, rules: Ruleset | undefined): Promise<boolean> {
  return Boolean(rules?.upToDate) && !(await pull.repo.git.contains(pull.head, baseTip(pull)));
}

/** What classic protection or a ruleset has against a merge, in GitHub's words. */
async function breaches(pull: Pull, rules: Ruleset | undefined, method?: MergeMethod): Promise<string[]> {
  if (!rules) return [];
  const faults: string[] = [];
  if (rules.requiredApprovals || rules.blockOnObjection) {
    const votes = pull.reviews.filter((review) => isVote(review) && canWrite(pull.repo, review.user));
    const latest = [...new Map(votes.map((vote) => [vote.user, vote])).values()].filter((vote) => !vote.dismissed);
    const objections = latest.filter((vote) => vote.state === "CHANGES_REQUESTED").length;
    if (objections > 0) {
      faults.push(
        `${objections} review${objections > 1 ? "s" : ""} requesting changes by reviewers with write access.`,
      );
    } else if (latest.length < (rules.requiredApprovals ?? 0)) {
      faults.push(`At least ${rules.requiredApprovals} approving review is required by reviewers with write access.`);
    }
  }
  // GitHub does not say that a branch is behind: it goes on expecting the required checks.
  const behind = await isBehind(pull, rules);
  for (const name of rules.requiredChecks?.length ? rules.requiredChecks : behind ? ["ci"] : []) {
    const fault = behind ? "expected" : checkFault(pull.repo, pull.head, name);
    if (fault) faults.push(`Required status check "${name}" is ${fault}.`);
  }
  if (rules.mergeQueue) faults.push("Changes must be made through the merge queue");
  if (method === "merge" && rules.linearHistory) faults.push("This branch must not contain merge commits.");
  if (method && rules.mergeMethods?.includes(method) === false) {
    faults.push(`${METHOD_NAMES[method]} are not allowed on this repository.`);
  }
  return faults;
}

/** A conflict shows only once a merge has met it, since a trial merge for every read would cost a process. */
export async function mergeableState(pull: Pull): Promise<string> {
  if (pull.state === "closed" || !pull.repo.git.tip(pull.base)) return "unknown";
  if (pull.conflict === pull.head + baseTip(pull)) return "dirty";
  if (pull.draft) return "draft";
  const guards = [pull.repo.protections.get(pull.base), pull.repo.rulesets.get(pull.base)];
  for (const rules of guards) if (await isBehind(pull, rules)) return "behind";
  for (const rules of guards) if ((await breaches(pull, rules)).length > 0) return "blocked";
  return "clean";
}

export function mergePull(world: World, pull: Pull, by: User, sha: Sha | undefined, method: MergeMethod): Promise<Sha> {
  const { repo } = pull;
  return repo.git.inTurn(async () => {
    if (!canWrite(repo, by)) throw new Refusal(404, "Not Found");
    if (pull.stack) {
      throw new Refusal(
        403,
        "Merging stacked PRs via this endpoint is not supported. Use the asynchronous merge endpoint instead.",
      );
    }
    if (pull.state === "closed") throw new Refusal(405, "Pull Request is not mergeable");
    if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
    if (sha && sha !== pull.head) throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
    if (!repo.mergeMethods.includes(method)) {
      throw new Refusal(405, `${METHOD_NAMES[method]} are not allowed on this repository.`);
    }
    // By default an administrator passes classic protection without asking to.
    const classic = roleOf(repo, by) === "admin" ? [] : await breaches(pull, repo.protections.get(pull.base), method);
    if (classic.length > 0) throw new Refusal(405, classic.join(" "));
    const ruled = await breaches(pull, repo.rulesets.get(pull.base), method);
    if (ruled.length > 0) throw new Refusal(405, `Repository rule violations found\n\n${ruled.join("\n\n")}\n\n`);

    const commit = await mergeCommit(pull, method);
    if (!commit) throw new Refusal(405, "Pull Request is not mergeable");
    repo.git.setRef(`refs/heads/${pull.base}`, commit);
    pull.mergeCommit = commit;
    record(world, pull, by, "merged");
    setState(world, pull, by, "closed");
    await branchMoved(world, repo, pull.base, by);
    return commit;
  });
}

/** Null on a conflict. */
async function mergedTree(pull: Pull): Promise<Sha | null> {
  const tree = await pull.repo.git.mergedTree(baseTip(pull), pull.head);
  if (!tree) pull.conflict = pull.head + baseTip(pull);
  return tree;
}

async function mergeCommit(pull: Pull, method: MergeMethod): Promise<Sha | null> {
  const { git } = pull.repo;
  const base = baseTip(pull);
  const tree = await mergedTree(pull);
  if (!tree) return null;
  const message = `${pull.title} (#${pull.number})`;
  if (method !== "rebase") return git.commit(tree, method === "merge" ? [base, pull.head] : [base], message);
  let tip = base;
  for (const commit of await git.commitsBetween(base, pull.head)) {
    const step = await git.mergedTree(base, commit);
    if (!step) throw new Refusal(405, "This branch can't be rebased");
    tip = await git.commit(step, [tip], message);
  }
  return tip;
}

export function updateBranch(world: World, pull: Pull, by: User, expectedHead: Sha | undefined): Promise<void> {
  const { repo } = pull;
  return repo.git.inTurn(async () => {
    if (!canWrite(repo, by)) throw new Refusal(403, "user doesn't have permission to update head repository");
    if (expectedHead && expectedHead !== pull.head) {
      throw new Refusal(422, "expected head sha didn’t match current head ref.");
    }
    if (await repo.git.contains(pull.head, baseTip(pull))) {
      throw new Refusal(422, "There are no new commits on the base branch.");
    }
    const tree = await mergedTree(pull);
    if (!tree) throw new Refusal(422, "merge conflict between base and head");
    const message = `Merge branch '${pull.base}' into ${pull.branch}`;
    repo.git.setRef(`refs/heads/${pull.branch}`, await repo.git.commit(tree, [pull.head, baseTip(pull)], message));
    await branchMoved(world, repo, pull.branch, by);
  });
}
