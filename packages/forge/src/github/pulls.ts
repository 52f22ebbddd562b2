import type { Comment, Pull, PullRef, RepoName, Review, TimelineEvent } from "@council/rules";
import { z } from "zod";
import { author, listedPull, text, time, wholePull } from "./answers.ts";
import type { Api } from "./api.ts";

const pullPage = z.array(listedPull);

const reviewPage = z.array(
  z.object({
    id: z.number(),
    user: author,
    state: z.enum(["APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"]),
    body: text,
    commit_id: z.string().nullable(),
    submitted_at: time.nullish(),
  }),
);

const commentPage = z.array(z.object({ id: z.number(), user: author, body: text }));
const timelinePage = z.array(z.object({ event: z.string().optional(), id: z.number().nullish() }));

const REVIEW_STATES = {
  APPROVED: "approve",
  CHANGES_REQUESTED: "object",
  COMMENTED: "comment",
  DISMISSED: "dismissed",
} as const;

function pullUrl(web: string, { repo, number }: PullRef): string {
  return `${web}/${repo}/pull/${number}`;
}

export function toPull(web: string, repo: RepoName, row: z.output<typeof listedPull>): Pull {
  return {
    repo,
    number: row.number,
    head: row.head.sha,
    base: row.base.ref,
    state: row.merged_at === null ? row.state : "merged",
    draft: row.draft,
    title: row.title,
    description: row.body,
    author: row.user,
    labels: [...row.labels],
    updatedAt: row.updated_at,
    defaultBranch: row.base.repo.default_branch,
    url: pullUrl(web, { repo, number: row.number }),
  };
}

export function readPull(api: Api, number: number): Promise<z.output<typeof wholePull>> {
  return api.get("/pulls/{number}", { number }, wholePull);
}

/** Oldest first, so that a new pull request changes only the last page. */
export function readOpenPulls(api: Api): Promise<z.output<typeof pullPage>> {
  return api.list("/pulls", { state: "open", sort: "created", direction: "asc" }, pullPage);
}

export async function readReviews(api: Api, web: string, pull: PullRef): Promise<Review[]> {
  const rows = await api.list("/pulls/{number}/reviews", { number: pull.number }, reviewPage);
  return rows.flatMap(({ id, user, state, body, commit_id, submitted_at }) => {
    if (state === "PENDING") return [];
    const url = `${pullUrl(web, pull)}#pullrequestreview-${id}`;
    // The commit is passed on as GitHub gives it, though GitHub may have moved it to a later head.
    return {
      id,
      author: user,
      state: REVIEW_STATES[state],
      body,
      commit: commit_id,
      submittedAt: submitted_at ?? 0,
      url,
    };
  });
}

export async function readComments(api: Api, number: number): Promise<Comment[]> {
  const rows = await api.list("/issues/{number}/comments", { number }, commentPage);
  return rows.map(({ id, user, body }) => ({ id, author: user, body }));
}

/** An ordinary push is left out: GitHub lists only its commits, under dates that their author chose. */
export async function readTimeline(api: Api, number: number): Promise<TimelineEvent[]> {
  const rows = await api.list("/issues/{number}/timeline", { number }, timelinePage);
  return rows.flatMap(({ event, id }): TimelineEvent[] => {
    switch (event) {
      case "reviewed":
        return id ? [{ kind: "review", id }] : [];
      case "commented":
        return id ? [{ kind: "comment", id }] : [];
      case "base_ref_changed":
      case "automatic_base_change_succeeded":
        return [{ kind: "retarget" }];
      case "head_ref_force_pushed":
        return [{ kind: "push" }];
      default:
        return [];
    }
  });
}
