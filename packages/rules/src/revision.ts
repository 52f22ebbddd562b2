import type { Snapshot } from "./council.ts";
import type { Review, Revision, TimelineEvent } from "./pull.ts";

/** This revision, or one that the council's own update of the branch carried into it. */
export function continuesInto(earlier: Revision, { pull, earlierHeads }: Snapshot): boolean {
  return earlier.base === pull.base && [pull, ...earlierHeads].some(({ head }) => head === earlier.head);
}

/** Whether none of `kinds` has happened since a review or comment. One that the timeline lacks is taken to be old. */
export function isAfterLast(
  kinds: TimelineEvent["kind"][],
  entry: { kind: "review" | "comment"; id: number },
  timeline: TimelineEvent[],
): boolean {
  const last = timeline.findLastIndex((event) => kinds.includes(event.kind));
  return last < 0 || timeline.slice(last).some((event) => event.kind === entry.kind && event.id === entry.id);
}

/** A review has its id from when its draft was begun, and its place in the timeline from when it was submitted. */
export function followsComment(review: Review, commentId: number, timeline: TimelineEvent[]): boolean {
  const comment = timeline.findIndex((event) => event.kind === "comment" && event.id === commentId);
  return comment >= 0 && timeline.slice(comment).some((event) => event.kind === "review" && event.id === review.id);
}

/** Whether a review with no marker was given for this revision. */
export function isOnRevision(review: Review, snapshot: Snapshot): boolean {
  const { pull, timeline, earlierHeads, records } = snapshot;
  if (review.commit === null || !continuesInto({ head: review.commit, base: pull.base }, snapshot)) return false;
  const entry = { kind: "review", id: review.id } as const;
  if (!isAfterLast(["retarget"], entry, timeline)) return false;
  if (!snapshot.reviewsCanMove || review.state !== "approve") return true;

  // The commit may have been moved, so the approval must also be later than the revision's first status. Within
  // that second, ids tell the order. A force push starts the revision anew, even when an old head comes back.
  const first = (earlierHeads.at(-1)?.records ?? records)[0];
  if (first === undefined || !isAfterLast(["push"], entry, timeline)) return false;
  return review.submittedAt > first.createdAt || (review.submittedAt === first.createdAt && review.id > first.after);
}
