/** Issues, pull requests and their history as GitHub's API spells them. */
import { all, type Json, labelJson, links, node, repoApi, repoJson, time, userJson } from "./shapes.ts";
import type { Comment, Happening, Issue, Pull, Review, World } from "./state.ts";

const LINK_NAMES = "comments commits statuses html issue review_comments review_comment self";

export function pageUrl(world: World, issue: Issue): string {
  return `${world.url}/${issue.repo.fullName}/${issue.repo.pulls.has(issue.number) ? "pull" : "issues"}/${issue.number}`;
}

function sharedJson(world: World, issue: Issue): Json {
  return {
    ...node(issue.id),
    ...all("assignee milestone", null),
    number: issue.number,
    title: issue.title,
    body: issue.body || null,
    state: issue.state,
    locked: false,
    user: userJson(world, issue.user),
    labels: [...issue.labels].map((label) => labelJson(world, issue.repo, label)),
    html_url: pageUrl(world, issue),
    author_association: "NONE",
    created_at: time(issue.createdAt),
    updated_at: time(issue.updatedAt),
    closed_at: issue.state === "closed" ? time(issue.updatedAt) : null,
  };
}

export function issueJson(world: World, issue: Issue): Json {
  const url = `${repoApi(world, issue.repo)}/issues/${issue.number}`;
  return {
    ...sharedJson(world, issue),
    ...links(url, "comments events labels repository"),
    ...(issue.repo.pulls.has(issue.number) && { pull_request: { url, ...links(url, "html diff patch") } }),
    url,
    comments: issue.comments.length,
  };
}

/** As a list shows it, which is without `merged` and `mergeable`. */
export function listedPullJson(world: World, pull: Pull): Json {
  const { repo, stack } = pull;
  const url = `${repoApi(world, repo)}/pulls/${pull.number}`;
  const side = { repo: repoJson(world, repo), user: userJson(world, repo.owner) };
  const baseTip = repo.git.tip(pull.base) ?? pull.head;
  return {
    ...sharedJson(world, pull),
    ...links(url, "comments commits diff issue patch review_comment review_comments statuses"),
    url,
    _links: all(LINK_NAMES, { href: url }),
    head: { ...side, label: `${repo.owner.login}:${pull.branch}`, ref: pull.branch, sha: pull.head },
    base: { ...side, label: `${repo.owner.login}:${pull.base}`, ref: pull.base, sha: baseTip },
    draft: pull.draft,
    // GitHub fills this in before any merge, from its trial merge.
    merge_commit_sha: pull.mergeCommit ?? pull.head,
    merged_at: pull.mergeCommit && time(pull.updatedAt),
    auto_merge: null,
    stack: stack && { ...stack, base: { ref: stack.base, sha: repo.git.tip(stack.base) } },
  };
}

export function pullJson(world: World, pull: Pull, mergeableState: string): Json {
  return {
    ...listedPullJson(world, pull),
    ...all("additions deletions changed_files commits review_comments", 0),
    comments: pull.comments.length,
    merged: pull.mergeCommit !== null,
    merged_by: null,
    mergeable: mergeableState === "unknown" ? null : mergeableState !== "dirty",
    mergeable_state: mergeableState,
    maintainer_can_modify: false,
  };
}

export function reviewJson(world: World, pull: Issue, review: Review): Json {
  const page = `${pageUrl(world, pull)}#pullrequestreview-${review.id}`;
  const pullUrl = `${repoApi(world, pull.repo)}/pulls/${pull.number}`;
  return {
    ...node(review.id),
    ...(review.state !== "PENDING" && { submitted_at: time(review.createdAt) }),
    user: userJson(world, review.user),
    body: review.body,
    state: review.dismissed ? "DISMISSED" : review.state,
    commit_id: review.commit,
    html_url: page,
    pull_request_url: pullUrl,
    _links: { html: { href: page }, pull_request: { href: pullUrl } },
    author_association: "NONE",
  };
}

/** Timelines and webhooks spell a review's state in lower case. */
export function lowerCaseReviewJson(world: World, pull: Issue, review: Review): Json {
  const json = reviewJson(world, pull, review);
  return { ...json, state: String(json.state).toLowerCase() };
}

export function commentJson(world: World, comment: Comment): Json {
  const api = repoApi(world, comment.issue.repo);
  return {
    ...node(comment.id),
    ...all("created_at updated_at", time(comment.createdAt)),
    url: `${api}/issues/comments/${comment.id}`,
    html_url: `${pageUrl(world, comment.issue)}#issuecomment-${comment.id}`,
    issue_url: `${api}/issues/${comment.issue.number}`,
    user: userJson(world, comment.user),
    body: comment.body,
    author_association: "NONE",
  };
}

export function happeningJson(world: World, issue: Issue, happening: Happening): Json {
  switch (happening.is) {
    case "review":
      return { ...lowerCaseReviewJson(world, issue, happening.review), event: "reviewed" };
    case "comment":
      return {
        ...commentJson(world, happening.comment),
        event: "commented",
        actor: userJson(world, happening.comment.user),
      };
    case "event":
      return {
        ...node(happening.id),
        ...all("commit_id commit_url performed_via_github_app", null),
        url: `${repoApi(world, issue.repo)}/issues/events/${happening.id}`,
        event: happening.event,
        actor: userJson(world, happening.actor),
        created_at: time(happening.createdAt),
      };
  }
}
