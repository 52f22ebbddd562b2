import type { PullRef, Revision } from "@council/rules";
import { refusalOf } from "../client.ts";
import type { Forge, ForgeError, MergeResult, UpdateResult } from "../forge.ts";
import { type GiteaApi, pullPath } from "./api.ts";
import type { PullRow, Pulls } from "./pulls.ts";

/** The statuses with which Gitea itself turns a merge or an update down. After any other, nothing is known. */
const REFUSALS = [403, 404, 405, 409, 422, 423, 500];

export function giteaMerging(api: GiteaApi, pulls: Pulls): Pick<Forge, "merge" | "updateBranch"> {
  async function merge(pull: PullRef & Revision & { updatedAt?: number }): Promise<MergeResult> {
    const recent = pulls.takeRecentRow(pull);
    const row = recent !== undefined && isAwaitingMerge(recent, pull) ? recent : await pulls.readRow(pull);
    if (!isAwaitingMerge(row, pull)) return outcomeElsewhere(row, pull);
    if (row.updated_at > (pull.updatedAt ?? Number.POSITIVE_INFINITY)) return { is: "changed" };
    // The call would get "try again later", for a conflict and for a check that is still running alike.
    if (!row.mergeable) return { is: "busy", message: "Gitea does not find it mergeable" };
    const style = mergeStyle(row);
    if (style === undefined) return { is: "refused", message: "the repository allows no merge style" };
    const refusal = await refusalOf(
      api.send("POST", `${pullPath(pull)}/merge`, {
        Do: style,
        // Gitea ignores GitHub's `sha` field and merges anyway; only `head_commit_id` pins the head.
        head_commit_id: pull.head,
        delete_branch_after_merge: row.base.repo.default_delete_branch_after_merge,
      }),
      REFUSALS,
    );
    if (refusal === null) return { is: "merged" };
    // An error can follow a merge that landed: a second call at the same moment, or a branch that would not be deleted.
    const after = await pulls.readRow(pull);
    if (!isAwaitingMerge(after, pull)) return outcomeElsewhere(after, pull);
    if (refusal.status === 500 && style === "fast-forward-only" && isBehind(after)) return { is: "behind" };
    return meaningOf(refusal);
  }

  async function updateBranch(pull: PullRef & Revision): Promise<UpdateResult> {
    // The call cannot name the head, so it is checked just before.
    const row = await pulls.readRow(pull);
    if (!isAwaitingMerge(row, pull)) return { is: "changed" };
    const refusal = await refusalOf(api.send("POST", `${pullPath(pull)}/update?style=merge`, {}), REFUSALS);
    if (refusal === null) return { is: "updated" };
    const after = await pulls.readRow(pull);
    // A branch that is already up to date gets a bare 500.
    if (!isAwaitingMerge(after, pull) || !isBehind(after)) return { is: "changed" };
    if (refusal.status === 500) throw refusal;
    return {
      is: "refused",
      message: refusal.status === 403 ? "the clerk may not push to the branch" : wordsOf(refusal),
    };
  }

  return { merge, updateBranch };
}

/** Only the words tell the meanings of 405 and 409 apart. */
export function meaningOf(refusal: ForgeError): MergeResult {
  const message = wordsOf(refusal);
  if (/^head out of date/i.test(message)) return { is: "changed" };
  // A conflict found during the merge comes as git's own output, with no message.
  if (refusal.status === 409 && message.includes('"Style"')) {
    return { is: "refused", message: "the branch conflicts with its base" };
  }
  // A hook's own words follow this, and must not be read as Gitea's.
  if (/^PushRejected/.test(message)) return { is: /cannot lock ref/.test(message) ? "busy" : "refused", message };
  if (/behind the base branch/i.test(message)) return { is: "behind" };
  if (/requested changes/i.test(message)) return { is: "blocked-by-review", message };
  if (/try again|push out of date|required status checks/i.test(message)) return { is: "busy", message };
  if (refusal.status === 500) return { is: "busy", message: message || "an internal error of the forge" };
  return { is: "refused", message: message || `status ${refusal.status}` };
}

function wordsOf(refusal: ForgeError): string {
  return refusal.message.replace(/^POST \S+ \d+ ?/, "");
}

function isAt(row: PullRow, revision: Revision): boolean {
  return row.head.sha === revision.head && row.base.ref === revision.base;
}

function isAwaitingMerge(row: PullRow, revision: Revision): boolean {
  return row.state === "open" && !row.merged && !row.draft && isAt(row, revision);
}

function outcomeElsewhere(row: PullRow, revision: Revision): MergeResult {
  return { is: row.merged && isAt(row, revision) ? "merged" : "changed" };
}

function isBehind(row: PullRow): boolean {
  return row.merge_base !== row.base.sha;
}

/** A repository's default style may be one that it does not allow. */
function mergeStyle({ base: { repo } }: PullRow): string | undefined {
  const allowed = Object.entries({
    merge: repo.allow_merge_commits,
    squash: repo.allow_squash_merge,
    "rebase-merge": repo.allow_rebase_explicit,
    rebase: repo.allow_rebase,
    "fast-forward-only": repo.allow_fast_forward_only_merge,
  }).flatMap(([style, allows]) => (allows ? [style] : []));
  return allowed.find((style) => style === repo.default_merge_style) ?? allowed[0];
}
