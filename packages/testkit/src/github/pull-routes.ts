import { addComment, setLabel, writeComment } from "./issues.ts";
import { mergeableState, mergePull, updateBranch } from "./merge.ts";
import { commentJson, happeningJson, issueJson, listedPullJson, pullJson, reviewJson } from "./pull-shapes.ts";
import { addReview, dismissReview } from "./reviews.ts";
import { ok, paged, type RepoCall, type Route, repoRoute } from "./route.ts";
import { type Json, labelJson, node, time, userJson } from "./shapes.ts";
import { type Comment, canWrite, found, type Issue, type MergeMethod, type Pull, Refusal } from "./state.ts";

function pullOf({ repo, params }: RepoCall): Pull {
  return found(repo.pulls.get(Number(params.pull_number)));
}

function issueOf({ repo, params }: RepoCall): Issue {
  return found(repo.issues.get(Number(params.issue_number)));
}

function commentOf({ repo, params }: RepoCall): Comment {
  return found(repo.comments.get(Number(params.comment_id)));
}

function reactionJson(call: RepoCall, { id, user, content }: Comment["reactions"][number]): Json {
  return { ...node(id), user: userJson(call.world, user), content, created_at: time(commentOf(call).createdAt) };
}

function labelsJson(call: RepoCall): Json[] {
  return [...issueOf(call).labels].map((label) => labelJson(call.world, call.repo, label));
}

function requireWriter({ repo, token }: RepoCall): void {
  if (!token.owner && !canWrite(repo, token.user)) throw new Refusal(403, "Must have write access to the repository.");
}

export const PULL_ROUTES: Route[] = [
  repoRoute("GET /pulls", "pull_requests:read", (call) => {
    const state = call.url.searchParams.get("state") ?? "open";
    const pulls = [...call.repo.pulls.values()].filter((pull) => state === "all" || pull.state === state);
    if (call.url.searchParams.get("direction") !== "asc") pulls.reverse();
    return paged(call, pulls, (pull) => listedPullJson(call.world, pull));
  }),
  repoRoute("GET /pulls/{pull_number}", "pull_requests:read", async (call) =>
    ok(pullJson(call.world, pullOf(call), await mergeableState(pullOf(call)))),
  ),
  repoRoute("GET /pulls/{pull_number}/reviews", "pull_requests:read", (call) => {
    const pull = pullOf(call);
    const shown = pull.reviews.filter((review) => review.state !== "PENDING" || review.user === call.token.user);
    return paged(call, shown, (review) => reviewJson(call.world, pull, review));
  }),
  repoRoute("POST /pulls/{pull_number}/reviews", "pull_requests:write", async (call) => {
    const review = await addReview(call.world, pullOf(call), call.token.user, call.body);
    return ok(reviewJson(call.world, pullOf(call), review));
  }),
  repoRoute("PUT /pulls/{pull_number}/reviews/{review_id}/dismissals", "pull_requests:write", (call) => {
    const review = dismissReview(call.world, pullOf(call), call.token.user, Number(call.params.review_id));
    return ok(reviewJson(call.world, pullOf(call), review));
  }),
  repoRoute("GET /pulls/{pull_number}/merge", "pull_requests:read", (call) => {
    found(pullOf(call).mergeCommit);
    return { status: 204 };
  }),
  repoRoute("PUT /pulls/{pull_number}/merge", "contents:write", async (call) => {
    const { sha, merge_method = "merge" } = call.body as { sha?: string; merge_method?: MergeMethod };
    const commit = await mergePull(call.world, pullOf(call), call.token.user, sha, merge_method);
    return ok({ sha: commit, merged: true, message: "Pull Request successfully merged" });
  }),
  repoRoute("PUT /pulls/{pull_number}/update-branch", "pull_requests:write", async (call) => {
    await updateBranch(call.world, pullOf(call), call.token.user, call.body.expected_head_sha as string | undefined);
    return ok({ message: "Updating pull request branch." }, 202);
  }),

  repoRoute("GET /issues/{issue_number}", "issues:read", (call) => ok(issueJson(call.world, issueOf(call)))),
  repoRoute("GET /issues/{issue_number}/timeline", "pull_requests:read", (call) =>
    paged(call, issueOf(call).timeline, (happening) => happeningJson(call.world, issueOf(call), happening)),
  ),
  repoRoute("GET /issues/{issue_number}/comments", "pull_requests:read", (call) =>
    paged(call, issueOf(call).comments, (comment) => commentJson(call.world, comment)),
  ),
  repoRoute("POST /issues/{issue_number}/comments", "pull_requests:write", (call) => {
    const comment = addComment(call.world, issueOf(call), call.token.user, String(call.body.body));
    return ok(commentJson(call.world, comment), 201);
  }),
  repoRoute("PATCH /issues/comments/{comment_id}", "pull_requests:write", (call) => {
    const comment = commentOf(call);
    if (comment.user !== call.token.user) requireWriter(call);
    writeComment(call.world, comment, call.token.user, String(call.body.body), "edited");
    return ok(commentJson(call.world, comment));
  }),
  repoRoute("GET /issues/comments/{comment_id}/reactions", "issues:read", (call) => {
    const content = call.url.searchParams.get("content");
    const reactions = commentOf(call).reactions.filter((reaction) => !content || reaction.content === content);
    return paged(call, reactions, (reaction) => reactionJson(call, reaction));
  }),
  repoRoute("POST /issues/comments/{comment_id}/reactions", "issues:write", (call) => {
    const { reactions } = commentOf(call);
    const reaction = { id: call.world.nextId(), user: call.token.user, content: String(call.body.content) };
    const same = reactions.find(({ user, content }) => user === reaction.user && content === reaction.content);
    if (!same) reactions.push(reaction);
    return ok(reactionJson(call, same ?? reaction), same ? 200 : 201);
  }),
  repoRoute("GET /issues/{issue_number}/labels", "pull_requests:read", (call) =>
    paged(call, labelsJson(call), (label) => label),
  ),
  repoRoute("POST /issues/{issue_number}/labels", "pull_requests:write", (call) => {
    requireWriter(call);
    for (const name of call.body.labels as string[]) setLabel(call.world, issueOf(call), call.token.user, name, "on");
    return ok(labelsJson(call));
  }),
  repoRoute("DELETE /issues/{issue_number}/labels/{name}", "pull_requests:write", (call) => {
    requireWriter(call);
    const removed = setLabel(call.world, issueOf(call), call.token.user, call.params.name ?? "", "off");
    if (!removed) throw new Refusal(404, "Label does not exist");
    return ok(labelsJson(call));
  }),
];
