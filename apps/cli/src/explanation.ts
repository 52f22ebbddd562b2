import type { Summary } from "@council/records";
import { type Block, type Gates, pullKey, type Step, type Tally, type Vote } from "@council/rules";
import { handOverReason, reasonOf, score, waitReason } from "@council/wording";
import { type Situation, seatCells } from "@council/worker";
import { columns, oneLine } from "./terminal.ts";

/** What `council explain --json` prints. */
export interface Explanation extends Tally {
  pull: string;
  title: string;
  url: string;
  head: string;
  base: string;
  seats: Summary["seats"];
  others: { login: string; vote: Vote; person: boolean }[];
  quorum: number;
  /** Null until the pull request has reached them. `why` is null at a gate that is open. */
  gates: { gate: keyof Gates; why: string | null }[] | null;
  next: Step;
  reason: string;
}

const GATE_NAMES: Record<keyof Gates, string> = {
  objections: "1 no person objects",
  checks: "2 checks are green",
  person: "3 no person's approval is owed",
  allowed: "4 merging is allowed",
  forge: "5 the forge takes a merge",
};

const SEAT_WORDS: Record<Summary["seats"][number]["is"], string> = {
  approve: "approve",
  object: "object",
  abstain: "abstains",
  asked: "asked",
  unasked: "not asked",
  recused: "recused",
  unknown: "account unknown",
};

export function explanationOf(situation: Situation): Explanation {
  const { snapshot, decision, council, notes } = situation;
  const { title, url, head, base } = snapshot.pull;
  const whyOf = (block: Block | null): string | null =>
    block && (block.do === "wait" ? waitReason(block.why) : handOverReason(block.why, notes));
  return {
    pull: pullKey(snapshot.pull),
    title,
    url,
    head,
    base,
    seats: seatCells(situation),
    others: decision.ballot.others.map(({ account, vote, person }) => ({ login: account.login, vote, person })),
    ...decision.tally,
    quorum: council.quorum,
    gates:
      decision.gates &&
      Object.entries(decision.gates).map(([gate, block]) => ({ gate: gate as keyof Gates, why: whyOf(block) })),
    next: decision.step,
    reason: reasonOf(decision, notes),
  };
}

export function explanationLines(explanation: Explanation): string[] {
  const { pull, title, url, head, base, seats, others, verdict, quorum, gates, next, reason } = explanation;
  const votes = [
    ...seats.map(({ seat, tieBreak, is, note }) => [
      seat,
      tieBreak ? "tie-break" : "seat",
      SEAT_WORDS[is],
      oneLine(note ?? ""),
    ]),
    ...others.map(({ login, person, vote }) => [login, person ? "person" : "trusted", vote, ""]),
  ];
  return [
    `${pull}  ${oneLine(title)}`,
    `${url}  (${head.slice(0, 10)} into ${base})`,
    "",
    "Votes",
    ...columns(votes, "  "),
    "",
    `Verdict: ${verdict ?? "none"} at ${score(explanation)}, with a quorum of ${quorum}`,
    "",
    gates === null ? "Gates: not reached" : "Gates",
    ...columns(
      gates?.map(({ gate, why }) => [GATE_NAMES[gate], why === null ? "open" : "shut", oneLine(why ?? "")]) ?? [],
      "  ",
    ),
    "",
    `Next: ${next.do}`,
    `Why:  ${reason}`,
  ];
}
