import { type Sha, STATUS_CONTEXT } from "@council/rules";
import type { GiteaApi } from "./gitea-api.ts";
import type { LabPull, LabReview, LabUser, Seen } from "./lab.ts";

const EVENTS = { approve: "APPROVED", object: "REQUEST_CHANGES", comment: "COMMENT" } as const;
const STATES: Record<string, LabReview["state"]> = {
  APPROVED: "approve",
  REQUEST_CHANGES: "object",
  COMMENT: "comment",
};
const DRAFT_PREFIX = "WIP: ";

export interface RepoAccess {
  admin: GiteaApi;
  as(user: LabUser): GiteaApi;
  labelId(name: string): Promise<number>;
  /** The repository's path in the API. */
  path: string;
}

interface PullRow {
  state: "open" | "closed";
  merged: boolean;
  title: string;
  head: { sha: Sha };
  base: { ref: string };
  labels: { name: string }[];
}

interface Written {
  id: number;
  user: { login: string };
  body: string;
}

interface ReviewRow extends Written {
  state: string;
  dismissed: boolean;
  commit_id: Sha;
}

interface StatusRow {
  id: number;
  context: string;
  status: string;
  description: string;
}

export function giteaLabPull(repo: RepoAccess, number: number): Omit<LabPull, "number" | "url" | "branch"> {
  const { admin, as, path } = repo;
  const pull = `${path}/pulls/${number}`;
  const issue = `${path}/issues/${number}`;

  async function reviews(): Promise<LabReview[]> {
    const rows = (await admin<ReviewRow[]>("GET", `${pull}/reviews`)).sort((one, other) => one.id - other.id);
    const votes = rows.filter((row) => row.state === EVENTS.approve || row.state === EVENTS.object);
    return rows.flatMap(({ id, user: { login }, body, ...row }) => {
      const state = STATES[row.state];
      // Gitea also calls a vote dismissed when its author votes again. GitHub does not, and labs must agree.
      const dismissed = row.dismissed && !votes.some((vote) => vote.user.login === login && vote.id > id);
      return state === undefined ? [] : [{ id, login, state, dismissed, commit: row.commit_id, body }];
    });
  }

  return {
    reviews,
    async view(): Seen<"view"> {
      const { state, merged, head, base, labels } = await admin<PullRow>("GET", pull);
      return {
        state: merged ? "merged" : state,
        head: head.sha,
        base: base.ref,
        labels: labels.map(({ name }) => name),
      };
    },
    async inlineComments(): Seen<"inlineComments"> {
      const lists = (await reviews()).map(({ id }) =>
        admin<(Written & { path: string; position: number })[]>("GET", `${pull}/reviews/${id}/comments`),
      );
      return (await Promise.all(lists))
        .flat()
        .sort((one, other) => one.id - other.id)
        .map((row) => ({ login: row.user.login, path: row.path, line: row.position, body: row.body }));
    },
    async comments(): Seen<"comments"> {
      const rows = await admin<Written[]>("GET", `${issue}/comments`);
      return rows.map(({ id, user, body }) => ({ id, login: user.login, body }));
    },
    async reactions(commentId): Promise<string[]> {
      const rows = await admin<Written[] | null>("GET", `${path}/issues/comments/${commentId}/reactions`);
      return (rows ?? []).map(({ user }) => user.login);
    },
    async statuses(): Seen<"statuses"> {
      const { head } = await admin<PullRow>("GET", pull);
      return (await admin<StatusRow[]>("GET", `${path}/commits/${head.sha}/statuses`))
        .filter((row) => row.context === STATUS_CONTEXT)
        .sort((one, other) => one.id - other.id)
        .map((row) => ({ state: row.status, description: row.description }));
    },
    async review(by, state, body = "Reviewed."): Promise<number> {
      return (await as(by)<Written>("POST", `${pull}/reviews`, { event: EVENTS[state], body })).id;
    },
    async dismiss(reviewId): Promise<void> {
      await admin("POST", `${pull}/reviews/${reviewId}/dismissals`, { message: "Dismissed." });
    },
    async comment(by, body): Promise<number> {
      return (await as(by)<Written>("POST", `${issue}/comments`, { body })).id;
    },
    async label(name, wanted): Promise<void> {
      const id = await repo.labelId(name);
      await (wanted === "on"
        ? admin("POST", `${issue}/labels`, { labels: [id] })
        : admin("DELETE", `${issue}/labels/${id}`));
    },
    async edit({ base, state, draft }): Promise<void> {
      const current = draft === undefined ? undefined : await admin<PullRow>("GET", pull);
      const title = current && (draft ? DRAFT_PREFIX : "") + current.title.replace(DRAFT_PREFIX, "");
      await admin("PATCH", pull, { base, state, title });
    },
  };
}
