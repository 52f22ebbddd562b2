import type { PullRef, Revision } from "@council/rules";
import { z } from "zod";
import { onRefusal, refusalOf } from "../client.ts";
import { ForgeError, type MergeResult, type UpdateResult } from "../forge.ts";
import type { wholePull } from "./answers.ts";
import type { Api } from "./api.ts";
import { type Rule, readRules, requiresMergeQueue } from "./branch.ts";
import { readPull, readReviews } from "./pulls.ts";

type Target = PullRef & Revision;
type PullRow = z.output<typeof wholePull>;

/** In order of preference. A merge commit keeps the very commits that were reviewed. */
const METHODS = ["merge", "squash", "rebase"] as const;
type Method = (typeof METHODS)[number];

const settings = z.object({
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
  permissions: z.object({ admin: z.boolean() }).optional(),
});

const REFUSALS = [403, 404, 405, 409, 422];
const WRONG_METHOD = /(merge commits|merges) are not allowed|must not contain merge commits/i;

export function merge(api: Api, target: Target & { updatedAt?: number }): Promise<MergeResult> {
  return api.inTurn(async () => {
    // `sha` pins the head alone, so the base is confirmed as late as it can be.
    const [pull, repository, rules] = await Promise.all([
      readPull(api, target.number),
      api.get("", {}, settings),
      readRules(api, target.base),
    ]);
    const obstacle =
      outcomeAlready(pull, target) ??
      otherWayIn(pull, rules) ??
      (repository.permissions?.admin ? await wouldBypass(api, pull, target) : null);
    if (obstacle) return obstacle;
    // A hold or an objection may have come while this waited behind other writes.
    if (pull.updated_at > (target.updatedAt ?? Number.POSITIVE_INFINITY)) return { is: "changed" };

    let message = "The repository's settings and rules have no merge method in common.";
    for (const method of allowedMethods(repository, rules)) {
      const refusal = await sendMerge(api, target, method);
      if (refusal === null) return { is: "merged" };
      message = wordsOf(refusal);
      // Classic protection can ask for a linear history, which only this refusal tells a non-administrator.
      if (WRONG_METHOD.test(message)) continue;
      const after = await readPull(api, target.number);
      return outcomeAlready(after, target) ?? meaningOf(message, after.mergeable_state);
    }
    return { is: "refused", message };
  });
}

function isStill(pull: PullRow, target: Revision): boolean {
  return pull.head.sha === target.head && pull.base.ref === target.base;
}

function outcomeAlready(pull: PullRow, target: Revision): MergeResult | null {
  if (!isStill(pull, target)) return { is: "changed" };
  if (pull.merged_at !== null) return { is: "merged" };
  return pull.state === "closed" || pull.draft ? { is: "changed" } : null;
}

function otherWayIn(pull: PullRow, rules: Rule[]): MergeResult | null {
  if (requiresMergeQueue(rules)) return { is: "refused", message: "The base branch requires a merge queue." };
  // The only call that merges a stacked pull request also merges those beneath it.
  return pull.stack ? { is: "refused", message: "It is part of a stack, which GitHub merges as a whole." } : null;
}

/** GitHub lets an administrator's merge through classic protection unasked, so the protection is kept here. */
async function wouldBypass(api: Api, pull: PullRow, target: Target): Promise<MergeResult | null> {
  if (pull.mergeable_state === "behind") return { is: "behind" };
  if (pull.mergeable_state === "unknown") return { is: "busy", message: "GitHub is still checking the pull request." };
  if (pull.mergeable_state !== "blocked") return null;
  const message = "Branch protection blocks it, and the clerk does not use an administrator's right to bypass that.";
  const votes = (await readReviews(api, "", target)).filter((review) => review.state !== "comment");
  const latest = new Map(votes.map((vote) => [vote.author?.id, vote.state]));
  return { is: [...latest.values()].includes("object") ? "blocked-by-review" : "busy", message };
}

function allowedMethods(repository: z.output<typeof settings>, rules: Rule[]): Method[] {
  const enabled = {
    merge: repository.allow_merge_commit && !rules.some((rule) => rule.type === "required_linear_history"),
    squash: repository.allow_squash_merge,
    rebase: repository.allow_rebase_merge,
  };
  return METHODS.filter(
    (method) =>
      enabled[method] && rules.every((rule) => rule.parameters?.allowed_merge_methods?.includes(method) ?? true),
  );
}

/** Null once it is merged. */
async function sendMerge(api: Api, { number, head }: Target, method: Method): Promise<ForgeError | null> {
  try {
    const call = api.send("PUT /pulls/{number}/merge", { number, sha: head, merge_method: method });
    return await refusalOf(call, REFUSALS);
  } catch (error) {
    if (error instanceof ForgeError && error.retryInMs === null && (await isMerged(api, number))) return null;
    throw error;
  }
}

function isMerged(api: Api, number: number): Promise<boolean> {
  return api.send("GET /pulls/{number}/merge", { number }).then(() => true, onRefusal([404], false));
}

/** GitHub's own words, without the call before them and the link to its manual after. */
function wordsOf(refusal: ForgeError): string {
  return refusal.message.replace(/^\w+ \S+: \d+ /, "").replace(/ - https:\/\/docs\.\S*$/, "");
}

/** Only the words tell one 405 or 409 from another. */
function meaningOf(message: string, mergeableState: string): MergeResult {
  if (/head branch was modified/i.test(message)) return { is: "changed" };
  if (/merge queue/i.test(message)) return { is: "refused", message };
  if (/requesting changes|changes requested/i.test(message)) return { is: "blocked-by-review", message };
  if (mergeableState === "dirty") return { is: "refused", message: "It conflicts with its base branch." };
  // A branch that must be up to date is refused as though its required checks had not run.
  if (mergeableState === "behind") return { is: "behind" };
  if (/approving review/i.test(message)) return { is: "refused", message };
  // GitHub's view of the base, the head and the checks lags a change by seconds.
  const lagging = /base branch was modified|out of date|not mergeable|already in progress|required status check/i;
  return { is: lagging.test(message) ? "busy" : "refused", message };
}

/** GitHub answers at once, and moves the head a moment later. */
export function updateBranch(api: Api, target: Target): Promise<UpdateResult> {
  return api.inTurn(async () => {
    if (outcomeAlready(await readPull(api, target.number), target)) return { is: "changed" };
    const params = { number: target.number, expected_head_sha: target.head };
    const refusal = await refusalOf(api.send("PUT /pulls/{number}/update-branch", params), REFUSALS);
    if (refusal === null) return { is: "updated" };
    const message = wordsOf(refusal);
    return /expected head sha|no new commits/i.test(message) ? { is: "changed" } : { is: "refused", message };
  });
}
