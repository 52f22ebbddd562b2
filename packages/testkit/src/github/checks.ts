import type { Sha } from "@council/rules";
import { checkRunJson, statusJson } from "./shapes.ts";
import { type CheckRun, type Repo, type Status, unprocessable, type World } from "./state.ts";
import { deliver } from "./webhooks.ts";

const LONGEST_DESCRIPTION = 140;
const MOST_STATUSES_PER_CONTEXT = 1000;

export function addStatus(world: World, repo: Repo, head: Sha, posted: Omit<Status, "id" | "createdAt">): Status {
  const description = posted.description ?? "";
  if (description.length > LONGEST_DESCRIPTION) {
    throw unprocessable(`description is too long (maximum is ${LONGEST_DESCRIPTION} characters)`);
  }
  if (/[\u{10000}-\u{10ffff}]/u.test(description)) throw unprocessable("description doesn't accept 4-byte Unicode");
  const earlier = repo.statuses.get(head) ?? [];
  if (earlier.filter((status) => status.context === posted.context).length >= MOST_STATUSES_PER_CONTEXT) {
    throw unprocessable("This SHA and context has reached the maximum number of statuses.");
  }
  const status = { ...posted, id: world.nextId(), createdAt: Date.now() };
  repo.statuses.set(head, [...earlier, status]);
  deliver(world, repo, status.user, "status", () => ({
    ...statusJson(world, repo, status),
    sha: head,
    name: repo.fullName,
    branches: [],
  }));
  return status;
}

/** A run replaces the one of its name in its suite, as `filter=latest` shows them. */
export function setCheckRun(world: World, repo: Repo, head: Sha, reported: Omit<CheckRun, "id">): void {
  const run = { ...reported, id: world.nextId() };
  const others = repo.checkRuns.get(head)?.filter((each) => each.name !== run.name || each.suite !== run.suite);
  repo.checkRuns.set(head, [...(others ?? []), run]);
  deliver(world, repo, world.admin, "check_run", () => {
    const json = checkRunJson(world, repo, head, run);
    return { action: json.status === "completed" ? "completed" : "created", check_run: json };
  });
}

/** Why protection is not content with a required check, or null when it is. */
export function checkFault(repo: Repo, head: Sha, name: string): "expected" | "in progress" | "failing" | null {
  const status = repo.statuses.get(head)?.findLast((each) => each.context === name);
  const run = repo.checkRuns.get(head)?.findLast((each) => each.name === name);
  if (!status && !run) return "expected";
  const unmet = [status?.state, run?.state].find((state) => state && !/^(success|neutral|skipped)$/.test(state));
  if (!unmet) return null;
  return /^(pending|queued|in_progress|waiting)$/.test(unmet) ? "in progress" : "failing";
}
