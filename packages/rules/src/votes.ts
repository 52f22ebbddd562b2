import type { SeatName, Vote } from "./answer.ts";
import { type Council, lastReviewId, type Snapshot, seatsOf } from "./council.ts";
import { hasMarker, readSeatMarker, type SeatMarker } from "./marker.ts";
import { type Account, type Review, sameRevision } from "./pull.ts";
import { isOnRevision } from "./revision.ts";
import { isPerson, isSeatAccount, isTrusted } from "./trust.ts";

export interface SeatReview {
  review: Review;
  marker: SeatMarker | null;
}

export type SeatStance = { seat: SeatName } & (
  | { is: "unknown" }
  | { is: "recused" | "unanswered"; account: Account }
  | ({ is: Vote; account: Account } & SeatReview)
  | ({ is: "abstain"; account: Account; cause: string } & SeatReview)
);

export interface AccountVote {
  account: Account;
  vote: Vote;
  person: boolean;
  review: Review;
}

export interface Ballot {
  standing: SeatStance[];
  tieBreak: SeatStance | null;
  /** The votes on this revision of trusted accounts other than seats. */
  others: AccountVote[];
  /** Trusted accounts other than seats whose latest vote, on any revision, is an objection. */
  objectors: Account[];
}

/** The reviews that are a seat's: those with its marker from its account and, on an account of its own, bare votes. */
export function reviewsOfSeat(
  seat: SeatName,
  account: Account,
  throughClerk: boolean,
  reviews: Review[],
): SeatReview[] {
  return reviews.flatMap((review): SeatReview[] => {
    if (review.author?.id !== account.id) return [];
    if (!hasMarker(review.body)) return throughClerk || review.state === "comment" ? [] : [{ review, marker: null }];
    const marker = readSeatMarker(review.body);
    return marker?.seat === seat ? [{ review, marker }] : [];
  });
}

/** Abstentions up to this review id have been asked again. */
export function askedAfter({ request, reviews, records }: Snapshot): number | null {
  if (request === "review") return lastReviewId(reviews);
  return records.findLast((record) => record.asked !== undefined)?.asked ?? null;
}

function stanceOf(seat: SeatName, snapshot: Snapshot, council: Council): SeatStance {
  const account = council.accounts.get(seat) ?? null;
  if (account === null) return { seat, is: "unknown" };
  const throughClerk = account.id === council.clerk.id;
  if (!throughClerk && account.id === snapshot.pull.author?.id) return { seat, is: "recused", account };

  const own = reviewsOfSeat(seat, account, throughClerk, snapshot.reviews);
  const isHere = ({ review, marker }: SeatReview): boolean =>
    marker === null ? isOnRevision(review, snapshot) : sameRevision(marker, snapshot.pull);
  const voteIndex = own.findLastIndex(({ marker }) => marker?.vote !== "abstain");
  const latestVote = own[voteIndex];
  const vote = latestVote !== undefined && isHere(latestVote) ? latestVote : undefined;
  const cast = vote === undefined ? null : voteOf(vote, throughClerk);
  if (vote !== undefined && cast !== null) return { seat, is: cast, account, ...vote };

  const answer = own.slice(voteIndex + 1).findLast(isHere) ?? vote;
  if (answer === undefined || answer.review.id <= (askedAfter(snapshot) ?? 0))
    return { seat, is: "unanswered", account };
  const cause = answer.marker?.vote === "abstain" ? answer.marker.summary : "Its vote was dismissed or edited.";
  return { seat, is: "abstain", account, cause, ...answer };
}

/** A marker that disagrees with the review's state has been edited, since the state cannot be. */
function voteOf({ review, marker }: SeatReview, throughClerk: boolean): Vote | null {
  const vote = review.state === "comment" && throughClerk ? marker?.vote : review.state;
  return (vote === "approve" || vote === "object") && vote === (marker?.vote ?? vote) ? vote : null;
}

/** The votes that a seat's worker has posted on a base, oldest first. A dismissed one was still drawn. */
export function pastVotes(own: SeatReview[], base: string): (SeatMarker & { vote: Vote })[] {
  return own.flatMap(({ review, marker }) => {
    if (marker === null || marker.vote === "abstain" || marker.base !== base) return [];
    const edited = (review.state === "approve" || review.state === "object") && review.state !== marker.vote;
    return edited ? [] : [{ ...marker, vote: marker.vote }];
  });
}

export function readBallot(snapshot: Snapshot, council: Council): Ballot {
  const latest = new Map<number, Review>();
  for (const review of snapshot.reviews) {
    if (review.author !== null && review.state !== "comment" && !hasMarker(review.body)) {
      latest.set(review.author.id, review);
    }
  }
  const votes = [...latest.values()].flatMap((review): AccountVote[] => {
    const { author: account, state: vote } = review;
    if (account === null || (vote !== "approve" && vote !== "object")) return [];
    if (account.id === snapshot.pull.author?.id || isSeatAccount(account, council)) return [];
    const writers = vote === "object" ? [...snapshot.writers, ...snapshot.possibleWriters] : snapshot.writers;
    if (!isTrusted(account, writers, council)) return [];
    return [{ account, vote, person: isPerson(account, snapshot.writers, council), review }];
  });
  const stances = seatsOf(council).map((seat) => stanceOf(seat, snapshot, council));
  return {
    standing: stances.slice(0, council.standing.length),
    tieBreak: stances[council.standing.length] ?? null,
    others: votes.filter(({ review }) => isOnRevision(review, snapshot)),
    objectors: votes.filter(({ vote }) => vote === "object").map(({ account }) => account),
  };
}

export function stancesOf({ standing, tieBreak }: Ballot): SeatStance[] {
  return tieBreak === null ? standing : [...standing, tieBreak];
}
