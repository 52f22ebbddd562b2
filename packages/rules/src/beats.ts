import type { Council, Snapshot } from "./council.ts";
import { type BeatMarker, readBeatMarker } from "./marker.ts";

export type Beat = BeatMarker & { commentId: number };

/** A beat is believed only from the clerk. */
export function readBeats({ comments }: Pick<Snapshot, "comments">, { clerk }: Pick<Council, "clerk">): Beat[] {
  return comments.flatMap((comment) => {
    const marker = comment.author?.id === clerk.id ? readBeatMarker(comment.body) : null;
    return marker === null ? [] : [{ ...marker, commentId: comment.id }];
  });
}
