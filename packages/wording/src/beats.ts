import { type BeatMarker, clip, type Decision, type HandOver, type Sha, writeBeatMarker } from "@council/rules";
import { inert } from "./inert.ts";
import { handOverReason, type Notes, score } from "./reasons.ts";

const REASON_CHARACTERS = 3_000;

const NEXT: Record<HandOver["cause"], string> = {
  split:
    "A person with write access can approve this revision to merge it, or request changes. A push starts a new vote.",
  abstained:
    "Comment `/council review` to ask again. Or a person with write access can approve this revision to merge it.",
  "silent-seat":
    "The council keeps waiting, and `council doctor` shows what is wrong with a seat. A person with write access can approve this revision to go on without it.",
  "silent-check":
    "The council keeps waiting. Run the check again, or correct `TIME_REQUIRE_CHECKS` or the branch's protection if it no longer exists.",
  stranger: "The seats approve. It merges once a person with write access approves this revision.",
  protected:
    "The seats approve. It merges once a person with write access, other than its author, approves this revision.",
  "base-rewritten":
    "Rebase the branch onto its base, or push any commit, and the seats will read what would now be merged.",
  "merge-queue": "The `council` status is green: add the pull request to the merge queue.",
  "merge-refused": "The council keeps trying. Resolve the conflict or meet the branch's rules, or merge by hand.",
  settings:
    "Nothing is reviewed or merged until this is fixed. The council reads `.council.yml` from the default branch.",
};

function short(head: Sha): string {
  return `\`${head.slice(0, 10)}\``;
}

export function handOverComment(why: HandOver, notes: Notes, digest: string | null, marker: BeatMarker): string {
  const reason = inert(clip(handOverReason(why, notes), REASON_CHARACTERS));
  const opening = `**On ${short(marker.head)}, ${why.cause === "split" ? "" : "this needs a person: "}${reason.replace(/\.$/, "")}.**`;
  return [opening, NEXT[why.cause], ...(digest === null ? [] : [digest]), writeBeatMarker(marker)].join("\n\n");
}

export function objectedComment({ tally }: Decision, digest: string, marker: BeatMarker): string {
  const opening = `**On ${short(marker.head)}, the council objects ${score(tally)}.** The next push starts a new vote.`;
  return [opening, digest, writeBeatMarker(marker)].join("\n\n");
}

export function dismissalMessage({ tally }: Decision): string {
  return `Outvoted: the council is merging at ${score(tally)}.`;
}
