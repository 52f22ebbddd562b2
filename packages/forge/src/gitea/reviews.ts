import { setTimeout as sleep } from "node:timers/promises";
import { type PullRef, pullKey, type Review } from "@council/rules";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import type { Forge, NewReview } from "../forge.ts";
import { type GiteaApi, pullPath } from "./api.ts";
import { wholeList } from "./lists.ts";
import { pullPage, RECENT_READS } from "./pulls.ts";
import { accountRow, authorRow, timeRow } from "./rows.ts";
import { takingTurns } from "./turns.ts";

/** GitHub's `APPROVE` gets a 200 here too, and leaves a pending review that nobody sees. */
const EVENTS = { approve: "APPROVED", object: "REQUEST_CHANGES", comment: "COMMENT" } as const;
const STATES = new Map<string, NewReview["state"]>([
  [EVENTS.approve, "approve"],
  [EVENTS.object, "object"],
  [EVENTS.comment, "comment"],
]);

/** A review is pending while its inline comments are stored, so one that another worker is posting looks left over. */
const POSTING_MS = 2_000;

const reviewRow = z.object({
  id: z.number(),
  user: authorRow,
  state: z.string(),
  dismissed: z.boolean(),
  body: z.string(),
  commit_id: z.string(),
  submitted_at: timeRow,
  html_url: z.string(),
});

type ReviewRow = z.output<typeof reviewRow>;

export function giteaReviews(api: GiteaApi): Pick<Forge, "reviews" | "postReview" | "dismissReview"> {
  // A seat looks for its marker just before it posts, which spares `postReview` a read of its own.
  const seenWithoutPending = new LRUCache<string, true>(RECENT_READS);
  const inTurn = takingTurns();

  function readRows(pull: PullRef): Promise<ReviewRow[]> {
    return wholeList(api, `${pullPath(pull)}/reviews`, reviewRow, { hidesRows: true });
  }

  /** A failed call leaves a pending review, which the next one would take over with its old inline comments and time. */
  async function discardLeftover(pull: PullRef): Promise<void> {
    const pending = (await readRows(pull)).filter(isPending);
    if (pending.length === 0) return;
    // A site admin is shown everybody's.
    const me = await api.get("/user", accountRow);
    const mine = pending.find((row) => row.user?.id === me.id);
    if (mine === undefined) return;
    await sleep(POSTING_MS);
    if ((await readRows(pull)).some((row) => row.id === mine.id && isPending(row))) {
      await api.send("DELETE", `${pullPath(pull)}/reviews/${mine.id}`).catch(onRefusal([404], null));
    }
  }

  async function post(pull: PullRef, review: NewReview): Promise<void> {
    if (!seenWithoutPending.has(pullKey(pull))) await discardLeftover(pull);
    try {
      // Gitea takes any anchor, so `bodyWithoutAnchors` is never needed.
      await api.send("POST", `${pullPath(pull)}/reviews`, {
        event: EVENTS[review.state],
        commit_id: review.head,
        body: review.body,
        comments: review.comments.map(({ path, line, body }) => ({ path, new_position: line, body })),
      });
    } finally {
      seenWithoutPending.delete(pullKey(pull));
    }
  }

  return {
    async reviews(pull): Promise<Review[]> {
      const rows = await readRows(pull);
      seenWithoutPending.set(pullKey(pull), rows.some(isPending) ? undefined : true);
      return toReviews(rows, pullPage(api, pull));
    },
    // Two calls at once from one account put both sets of inline comments on one review.
    postReview: (pull, review): Promise<void> => inTurn(pullKey(pull), () => post(pull, review)),
    dismissReview: (pull, reviewId, message): ReturnType<Forge["dismissReview"]> =>
      api
        .send("POST", `${pullPath(pull)}/reviews/${reviewId}/dismissals`, { message })
        .then(() => "dismissed", onRefusal([403], "not-allowed")),
  };
}

function isPending(row: ReviewRow): boolean {
  return row.state === "PENDING";
}

/** Requests for a review are rows too. Gitea marks a vote as dismissed when its author votes again, as well. */
function toReviews(rows: ReviewRow[], page: string): Review[] {
  const votes = rows.filter((row) => row.state === EVENTS.approve || row.state === EVENTS.object);
  const latestVotes = new Map(votes.map((row) => [row.user?.id, row.id]));
  return rows.flatMap((row) => {
    const state = STATES.get(row.state);
    if (state === undefined) return [];
    return {
      id: row.id,
      author: row.user,
      state: row.dismissed && latestVotes.get(row.user?.id) === row.id ? "dismissed" : state,
      body: row.body,
      commit: row.commit_id || null,
      submittedAt: row.submitted_at,
      url: page + (/#issuecomment-\d+$/.exec(row.html_url)?.[0] ?? ""),
    };
  });
}
