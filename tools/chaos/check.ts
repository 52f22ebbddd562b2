// The promise, judged from the forge's record. It shares no code with the product, so that one mistake cannot hide itself.
import type { LabReview } from "@council/testkit";
import { type Outcome, revisionsOf, type Say, type Script, SEATS, STANDING, TIE_BREAK } from "./scripts.ts";

export interface RecordedStatus {
  context: string;
  state: string;
  description: string;
  /** In whole seconds, as is a commit's time. */
  at: number;
}

export interface RecordedHead {
  sha: string;
  /** Oldest first. */
  statuses: RecordedStatus[];
  /** When each merge commit that has it as a parent was made on the base. */
  mergedAt: number[];
}

/** All that the forge holds about one pull request. Logins are `council`, `maintainer` and the seats' names. */
export interface PullRecord {
  state: "open" | "closed" | "merged";
  labels: string[];
  /** In the order they were pushed. */
  heads: RecordedHead[];
  reviews: Pick<LabReview, "login" | "state" | "commit">[];
  comments: { login: string; body: string }[];
}

export interface Breach {
  promise: "outcome" | "no wrong merge" | "one vote" | "true vote" | "tie-break only on a tie" | "one comment";
  detail: string;
}

const SPLIT = /the council is split \d+–\d+; over to a human/;

function saysOn({ reviews }: PullRecord, sha: string, login: string): Say[] {
  return reviews
    .filter((review) => review.login === login && review.commit === sha)
    .map(({ state }) => (state === "comment" ? "abstain" : state));
}

/** The clerk's comments about a head, each as `split`, `objected` or the cause of another hand-over. */
function beatsOn({ comments }: PullRecord, sha: string): string[] {
  return comments
    .filter(({ login, body }) => login === "council" && body.includes(`"head":"${sha}"`))
    .map(({ body }) => (SPLIT.test(body) ? "split" : (/"cause":"([^"]+)"/.exec(body)?.[1] ?? "objected")));
}

/** An outcome counts once the comment, the label and the status all tell it. */
export function outcomeOf(record: PullRecord): Outcome | "undecided" {
  const head = record.heads.at(-1);
  if (head === undefined || record.state === "closed") return "undecided";
  if (record.state === "merged") return head.mergedAt.length > 0 ? "merged" : "undecided";
  const status = head.statuses.findLast(({ context }) => context === "council")?.description ?? "";
  const beats = beatsOn(record, head.sha);
  if (record.labels.includes("needs-human")) {
    // A Gitea that is restarted between its push and its record leaves the pull request open, which must be told.
    if (head.mergedAt.length > 0 && beats.includes("merge-refused") && status.includes("already in its base"))
      return "merged";
    if (beats.includes("split") && SPLIT.test(status)) return "split";
    const told = beats.includes("abstained") || beats.includes("protected");
    return told && /no vote from|a person must approve/.test(status) ? "handed over" : "undecided";
  }
  if (beats.includes("objected") && status.includes("the council objects")) return "objected";
  if (status.includes("failed checks")) return "held by a check";
  return status.includes("objection by maintainer") ? "held by a person" : "undecided";
}

export function hasEnded(script: Script, record: PullRecord): boolean {
  return record.heads.length === revisionsOf(script).length && outcomeOf(record) === script.ends;
}

function mergeFaults(script: Script, record: PullRecord, head: RecordedHead): string[] {
  const [at] = head.mergedAt;
  if (at === undefined) return [];
  const standing = STANDING.map((seat) => saysOn(record, head.sha, seat).at(-1));
  const votes = [...standing, saysOn(record, head.sha, TIE_BREAK).at(-1)];
  const lead = votes.filter((say) => say === "approve").length - votes.filter((say) => say === "object").length;
  const check = head.statuses.findLast((status) => status.context !== "council" && status.at <= at);
  const faults: [boolean, string][] = [
    [standing.some((say) => say !== "approve" && say !== "object"), "without the vote of every standing seat"],
    [lead < 1, "without a quorum"],
    [check?.state !== "success", "without a green check"],
    [record.reviews.some(({ login, state }) => login === "maintainer" && state === "object"), "over an objection"],
    [script.isProtected === true, "without the approval that a protected path needs"],
    [head !== record.heads.at(-1), "though a push had replaced it"],
    [head.mergedAt.length > 1, "more than once"],
  ];
  return faults.flatMap(([found, fault]) => (found ? [fault] : []));
}

function breachesOn(script: Script, record: PullRecord, head: RecordedHead, index: number): Breach[] {
  const breaches: Breach[] = [];
  const breach = (promise: Breach["promise"], what: string): void => {
    breaches.push({ promise, detail: `${head.sha.slice(0, 10)}: ${what}` });
  };
  for (const fault of mergeFaults(script, record, head)) breach("no wrong merge", `merged ${fault}`);
  for (const seat of SEATS) {
    const says = saysOn(record, head.sha, seat);
    const scripted = revisionsOf(script)[index]?.says[seat];
    if (says.length > 1) breach("one vote", `${seat} answered ${says.length} times`);
    if (says.some((say) => say !== scripted)) breach("true vote", `${seat} posted ${says}; its model said ${scripted}`);
  }
  const standing = STANDING.flatMap((seat) => saysOn(record, head.sha, seat));
  if (
    saysOn(record, head.sha, TIE_BREAK).length > 0 &&
    !(standing.includes("approve") && standing.includes("object"))
  ) {
    breach("tie-break only on a tie", `${TIE_BREAK} answered after [${standing}]`);
  }
  const beats = beatsOn(record, head.sha);
  for (const beat of new Set(beats)) {
    const times = beats.filter((each) => each === beat).length;
    if (times > 1) breach("one comment", `${times} ${beat} comments`);
  }
  return breaches;
}

export function breachesOf(script: Script, record: PullRecord): Breach[] {
  const breaches = record.heads.flatMap((head, index) => breachesOn(script, record, head, index));
  if (hasEnded(script, record)) return breaches;
  const status = record.heads.at(-1)?.statuses.findLast(({ context }) => context === "council")?.description;
  const found = `${record.state} and ${outcomeOf(record)} on revision ${record.heads.length}, with the status "${status}"`;
  return [...breaches, { promise: "outcome", detail: `should end ${script.ends}, but is ${found}` }];
}
