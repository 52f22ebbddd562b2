import type { SeatName, Vote } from "./answer.ts";
import { type Tally, tally, type Voice } from "./tally.ts";

export interface Floor {
  standing: (Voice & { seat: SeatName })[];
  tieBreak: (Voice & { seat: SeatName }) | null;
  /** The votes of trusted accounts other than seats. */
  others: Vote[];
  /** Whether one of those accounts has an objection standing, on any revision. */
  objectionStands: boolean;
  quorum: number;
}

export type Outcome =
  | { is: "ask"; seats: SeatName[]; as: "standing" | "tie-break" }
  | { is: "approve" | "object" | "split" | "abstained" | "person-objects" | "short" };

export function countFloor(floor: Floor, abstainersAs: Vote | null = null): Tally {
  const seats = floor.tieBreak === null ? floor.standing : [...floor.standing, floor.tieBreak];
  // Only a standing seat's abstention leaves the question open; the tie-break's leaves the tie.
  const counted = seats.filter((seat) => seat !== floor.tieBreak || seat.is !== "abstain");
  return tally(counted, floor.others, floor.quorum, abstainersAs);
}

/** The rows of the next-step table that follow from the votes alone, on a forge or on a local branch. */
export function deliberate(floor: Floor): Outcome {
  const { standing, tieBreak, quorum } = floor;
  const awaited = standing.filter(({ is }) => is === "unanswered").map(({ seat }) => seat);
  if (awaited.length > 0) return { is: "ask", seats: awaited, as: "standing" };

  const { approvals, objections, verdict } = countFloor(floor);
  const settled = verdict !== null && countFloor(floor, "approve").verdict === countFloor(floor, "object").verdict;
  if (!standing.some(({ is }) => is === "approve" || is === "object")) return { is: "abstained" };
  if (standing.some(({ is }) => is === "abstain") && !settled) return { is: "abstained" };

  if (verdict === "approve") return { is: "approve" };
  if (tieBreak !== null && ["approve", "object", "abstain"].includes(tieBreak.is)) return { is: "split" };
  if (verdict === "object") return { is: "object" };
  if (floor.objectionStands) return { is: "person-objects" };
  if (tieBreak?.is === "unanswered" && tally(standing, [], quorum).verdict === null) {
    return { is: "ask", seats: [tieBreak.seat], as: "tie-break" };
  }
  return { is: approvals === objections ? "split" : "short" };
}
