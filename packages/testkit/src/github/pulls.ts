import { openIssue, record } from "./issues.ts";
import { type Pull, type Repo, type User, unprocessable, type World } from "./state.ts";
import { pullChanged } from "./webhooks.ts";

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export function openPull(world: World, repo: Repo, user: User, { branch, base, title, body }: NewPull): Pull {
  const head = repo.git.tip(branch);
  if (!head || !repo.git.tip(base)) throw unprocessable("The head or the base is invalid");
  if ([...openFrom(repo, branch)].some((other) => other.base === base)) {
    throw unprocessable(`A pull request already exists for ${branch}.`);
  }
  const own = { branch, head, base, draft: false, mergeCommit: null, reviews: [], conflict: null, stack: null };
  const pull: Pull = Object.assign(openIssue(world, repo, user, title, body), own);
  repo.pulls.set(pull.number, pull);
  follow(pull);
  pullChanged(world, pull, user, "opened");
  return pull;
}

function openFrom(repo: Repo, branch: string): Set<Pull> {
  const pulls = repo.openByBranch.get(branch) ?? new Set();
  repo.openByBranch.set(branch, pulls);
  return pulls;
}

function follow(pull: Pull): void {
  pull.head = pull.repo.git.tip(pull.branch) ?? pull.head;
  pull.repo.git.setRef(`refs/pull/${pull.number}/head`, pull.head);
  openFrom(pull.repo, pull.branch).add(pull);
}

export async function branchMoved(world: World, repo: Repo, branch: string, by: User): Promise<void> {
  const after = repo.git.tip(branch);
  for (const pull of [...openFrom(repo, branch)]) {
    const before = pull.head;
    if (!after) setState(world, pull, by, "closed");
    else if (after !== before) {
      // An ordinary push leaves only its commits in the timeline, under the dates that their author chose.
      if (!(await repo.git.contains(after, before))) record(world, pull, by, "head_ref_force_pushed");
      follow(pull);
      pullChanged(world, pull, by, "synchronize", { before, after });
    }
  }
}

export function setState(world: World, pull: Pull, by: User, state: Pull["state"]): void {
  if (pull.state === state) return;
  if (pull.mergeCommit && state === "open") throw unprocessable("A merged pull request cannot be reopened.");
  pull.state = state;
  if (state === "open") follow(pull);
  else openFrom(pull.repo, pull.branch).delete(pull);
  const action = state === "open" ? "reopened" : "closed";
  record(world, pull, by, action);
  pullChanged(world, pull, by, action);
}

export function setDraft(world: World, pull: Pull, by: User, draft: boolean): void {
  if (pull.draft === draft) return;
  pull.draft = draft;
  record(world, pull, by, draft ? "convert_to_draft" : "ready_for_review");
  pullChanged(world, pull, by, draft ? "converted_to_draft" : "ready_for_review");
}

export function retarget(world: World, pull: Pull, by: User, base: string, event = "base_ref_changed"): void {
  if (pull.base === base) return;
  if (!pull.repo.git.tip(base)) throw unprocessable(`Proposed base branch '${base}' was not found`);
  const changes = { base: { ref: { from: pull.base } } };
  pull.base = base;
  record(world, pull, by, event);
  pullChanged(world, pull, by, "edited", { changes });
}
