import type { Vote } from "./answer.ts";

export interface Tally {
  approvals: number;
  objections: number;
  verdict: Vote | null;
}

/** As much of a seat's stance as the count needs. Seats on one account are one identity. */
export interface Voice {
  is: Vote | "abstain" | "unanswered" | "recused" | "unknown";
  account?: { id: number };
}

/** `abstainersAs` counts each abstention as that vote, to see whether it could have mattered. */
export function tally(seats: Voice[], others: Vote[], quorum: number, abstainersAs: Vote | null = null): Tally {
  const identities = new Map<number, Vote>();
  for (const { is, account } of seats) {
    const vote = is === "abstain" ? abstainersAs : is;
    if (account === undefined || (vote !== "approve" && vote !== "object")) continue;
    if (identities.get(account.id) !== "object") identities.set(account.id, vote);
  }
  const votes = [...identities.values(), ...others];
  const approvals = votes.filter((vote) => vote === "approve").length;
  const objections = votes.length - approvals;
  const verdict = approvals - objections >= quorum ? "approve" : objections > approvals ? "object" : null;
  return { approvals, objections, verdict };
}
