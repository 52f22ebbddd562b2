import type { Sha } from "@council/rules";
import { parsePatch } from "diff";
import { ACTIONS_LOGIN } from "./access.ts";
import { checkLength, record } from "./issues.ts";
import { listedPullJson, lowerCaseReviewJson } from "./pull-shapes.ts";
import {
  canWrite,
  found,
  type Pull,
  Refusal,
  type Review,
  roleOf,
  type User,
  unprocessable,
  type World,
} from "./state.ts";
import { deliver } from "./webhooks.ts";

export interface ReviewRequest {
  commit_id?: Sha;
  body?: string;
  event?: "APPROVE" | "REQUEST_CHANGES" | "COMMENT";
  comments?: { path: string; body: string; line?: number; side?: string; start_line?: number }[];
}

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

export async function addReview(world: World, pull: Pull, user: User, request: ReviewRequest): Promise<Review> {
  const { commit_id: commit = pull.head, body = "", event, comments = [] } = request;
  checkReviewer(pull, user, event);
  if (!body && comments.length === 0 && (event === "REQUEST_CHANGES" || event === "COMMENT")) {
    throw unprocessable("You need to leave a comment indicating the requested changes.");
  }
  for (const text of [body, ...comments.map((comment) => comment.body)]) checkLength(text);
  if (!(await pull.repo.git.contains(pull.head, commit))) {
    throw unprocessable("The commitOID is not part of the pull request");
  }
  if (comments.length > 0) await checkAnchors(pull, commit, comments);

  const review: Review = {
    id: world.nextId(),
    user,
    state: event ? STATES[event] : "PENDING",
    dismissed: false,
    commit,
    body,
    comments: comments.map(({ path, line = 0, body }) => ({ path, line, body })),
    createdAt: Date.now(),
  };
  pull.reviews.push(review);
  if (event) {
    pull.timeline.push({ is: "review", review });
    reviewChanged(world, pull, review, user, "submitted");
  }
  return review;
}

function checkReviewer(pull: Pull, user: User, event: ReviewRequest["event"]): void {
  if (pull.reviews.some((review) => review.user === user && review.state === "PENDING")) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  if (user === pull.user && (event === "APPROVE" || event === "REQUEST_CHANGES")) {
    throw unprocessable(`Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`);
  }
  if (user.login === ACTIONS_LOGIN && event === "APPROVE") {
    throw unprocessable("GitHub Actions is not permitted to approve pull requests.");
  }
}

/** One bad anchor loses the whole review, and the answer does not say which. */
async function checkAnchors(pull: Pull, commit: Sha, comments: NonNullable<ReviewRequest["comments"]>): Promise<void> {
  if (pull.repo.refusesAnchors) throw unprocessable("Line could not be resolved");
  const files = parsePatch(await pull.repo.git.diff(found(pull.repo.git.tip(pull.base)), commit));
  for (const { path, line = 0, side = "RIGHT", start_line: first = line } of comments) {
    if (side !== "RIGHT" && side !== "LEFT") throw unprocessable("The side is invalid");
    const file = files.find((each) => each.newFileName === `b/${path}` || each.oldFileName === `a/${path}`);
    if (!file) throw unprocessable("Path could not be resolved");
    const inOneHunk = file.hunks.some((hunk) => {
      const [start, length] = side === "RIGHT" ? [hunk.newStart, hunk.newLines] : [hunk.oldStart, hunk.oldLines];
      return start <= first && first <= line && line < start + length;
    });
    if (!inOneHunk) throw unprocessable("Line could not be resolved");
  }
}

export function dismissReview(world: World, pull: Pull, by: User, id: number): Review {
  const { repo } = pull;
  const review = found(pull.reviews.find((each) => each.id === id));
  const listed = repo.dismissers?.includes(by.login) ?? true;
  if (roleOf(repo, by) !== "admin" && !(canWrite(repo, by) && listed)) {
    throw new Refusal(403, "You are not allowed to dismiss reviews on this branch.");
  }
  if (review.dismissed || !isVote(review)) {
    throw unprocessable(`Can not dismiss a ${review.dismissed ? "dismissed" : "commented"} pull request review`);
  }
  review.dismissed = true;
  record(world, pull, by, "review_dismissed");
  reviewChanged(world, pull, review, by, "dismissed");
  return review;
}

export function isVote(review: Review): boolean {
  return review.state === "APPROVED" || review.state === "CHANGES_REQUESTED";
}

function reviewChanged(world: World, pull: Pull, review: Review, by: User, action: string): void {
  pull.updatedAt = Date.now();
  deliver(world, pull.repo, by, "pull_request_review", () => ({
    action,
    review: lowerCaseReviewJson(world, pull, review),
    pull_request: listedPullJson(world, pull),
  }));
}
