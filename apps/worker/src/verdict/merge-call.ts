import { setTimeout as sleep } from "node:timers/promises";
import type { MergeResult } from "@council/forge";
import { isSeatAccount, type Pull, type PullRef, type Review, readSeatMarker, sameRevision } from "@council/rules";
import { dismissalMessage } from "@council/wording";
import type { VerdictContext } from "../context.ts";
import { wasHandedOver } from "./beats.ts";
import { readSituation, type Situation } from "./situation.ts";

const BUSY_POLL_MS = 200;
/** The merge call pins only the head. Votes, checks and labels that were read longer ago than this are read again. */
export const FRESH_MS = 3_000;

/** Each seat's account whose latest vote, on any revision, is an objection: branch protection counts those. */
function outvotedReviews({ snapshot, council }: Situation): Review[] {
  const latest = new Map<number, Review>();
  for (const review of snapshot.reviews) {
    if (review.author !== null && review.state !== "comment" && isSeatAccount(review.author, council)) {
      latest.set(review.author.id, review);
    }
  }
  return [...latest.values()].filter(({ state, body }) => state === "object" && readSeatMarker(body) !== null);
}

/** After a push or a merge, the forge is busy for a moment, which is cheaper to wait out here than to read again. */
async function mergeWhileFresh({ forge }: VerdictContext, situation: Situation): Promise<MergeResult> {
  for (let waitMs = BUSY_POLL_MS; ; waitMs *= 2) {
    const result = await forge.merge(situation.snapshot.pull);
    const fresh = forge.now() + waitMs - situation.readAt < FRESH_MS;
    if (result.is !== "busy" || !fresh || wasHandedOver(situation, "merge-refused")) return result;
    await sleep(waitMs);
  }
}

/** The gates once more, with the seats' votes as they were before the council itself dismissed some. */
function readUndismissed(context: VerdictContext, pull: Pull, dismissed: Review[]): Promise<Situation> {
  const reviews = async (ref: PullRef): Promise<Review[]> =>
    (await context.forge.reviews(ref)).map((review) => dismissed.find(({ id }) => id === review.id) ?? review);
  return readSituation({ ...context, forge: { ...context.forge, reviews } }, pull, pull);
}

/** Asks the forge to merge, and dismisses outvoted seats' reviews if those are what blocks it. */
export async function callMerge(context: VerdictContext, situation: Situation): Promise<MergeResult> {
  const { forge } = context;
  const { pull } = situation.snapshot;
  const result = await mergeWhileFresh(context, situation);
  const outvoted = outvotedReviews(situation);
  if (result.is !== "blocked-by-review" || outvoted.length === 0) return result;
  for (const review of outvoted) {
    if ((await forge.dismissReview(pull, review.id, dismissalMessage(situation.decision))) === "not-allowed") {
      return { is: "refused", message: "an outvoted seat's review blocks it, and the clerk may not dismiss reviews" };
    }
  }
  // The dismissals took time, and have moved `updated_at`, which would hide a hold or an objection made meanwhile.
  const after = await readUndismissed(context, pull, outvoted);
  const unchanged = after.decision.step.do === "merge" && sameRevision(after.snapshot.pull, pull);
  return unchanged ? mergeWhileFresh(context, after) : { is: "changed" };
}
