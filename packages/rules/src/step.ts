import type { SeatName } from "./answer.ts";
import type { Sha } from "./pull.ts";

export type WaitReason =
  | { for: "stranger" }
  | { for: "accounts"; seats: SeatName[] }
  | { for: "objection"; logins: string[] }
  | { for: "quorum"; short: number }
  | { for: "change" }
  | { for: "red-checks" | "pending-checks" | "missing-checks"; names: string[] }
  | { for: "any-check" }
  | { for: "late-checks"; inMs: number }
  | { for: "automerge"; base: string }
  | { for: "hold" }
  | { for: "forge" }
  | { for: "update" }
  | { for: "turn-to-update" };

export type HandOver =
  | { cause: "split"; approvals: number; objections: number }
  | { cause: "abstained"; seats: { seat: SeatName; why: string }[] }
  | { cause: "silent-seat"; seats: SeatName[] }
  | { cause: "silent-check"; names: string[] }
  | { cause: "stranger" }
  | { cause: "protected"; paths: string[] }
  | { cause: "base-rewritten" }
  | { cause: "merge-queue" }
  | { cause: "merge-refused"; message: string }
  | { cause: "settings"; fault: string };

/** The causes of a hand-over that a person's approval settles, because the council had not decided. */
export const UNDECIDED: readonly string[] = ["split", "abstained", "silent-seat"] satisfies HandOver["cause"][];

export type Step =
  | { do: "nothing"; why: "closed" | "merged" | "draft" | "idle" }
  | { do: "ask"; seats: SeatName[]; as: "standing" | "tie-break" }
  | { do: "wait"; why: WaitReason }
  | { do: "object" }
  | { do: "hand-over"; why: HandOver }
  | { do: "merge"; head: Sha };
