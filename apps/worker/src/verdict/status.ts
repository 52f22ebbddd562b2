import {
  type Awaited,
  awaitedBy,
  type CommitStatus,
  clip,
  type Decision,
  isGreen,
  lastReviewId,
  MARKER_VERSION,
  statusUrl,
} from "@council/rules";
import { reasonOf, sharedHeadReason } from "@council/wording";
import type { VerdictContext } from "../context.ts";
import type { Situation } from "./situation.ts";

/** GitHub refuses a longer description, and one with characters outside the basic plane. Gitea's column holds 255. */
const DESCRIPTION_CHARACTERS = { github: 140, gitea: 255 };

type Wanted = Omit<CommitStatus, "url"> & { awaits: Awaited | undefined };

function stateOf(decision: Decision): CommitStatus["state"] {
  const { step } = decision;
  if (isGreen(decision)) return "success";
  if (step.do === "hand-over" && step.why.cause === "settings") return "error";
  return step.do === "object" || (step.do === "hand-over" && step.why.cause === "split") ? "failure" : "pending";
}

export function describe({ forge, redact }: VerdictContext, text: string): string {
  return clip(redact(text).replace(/[\u{10000}-\u{10ffff}]/gu, "?"), DESCRIPTION_CHARACTERS[forge.kind]);
}

function wantedStatus(context: VerdictContext, { decision, notes, blockedTwin }: Situation): Wanted {
  const { step } = decision;
  const updating = step.do === "wait" && step.why.for === "update";
  const state = stateOf(decision);
  // Green on this commit would be green on every pull request that has it as its head.
  const shared = state === "success" && blockedTwin !== null;
  return {
    state: shared ? "pending" : state,
    description: describe(context, shared ? sharedHeadReason(blockedTwin) : reasonOf(decision, notes)),
    awaits: updating ? "update" : awaitedBy(step)?.awaits,
  };
}

function shows({ snapshot, shownStatus }: Situation, wanted: Wanted): boolean {
  const last = snapshot.records.at(-1);
  return (
    snapshot.request !== "review" &&
    shownStatus?.state === wanted.state &&
    last?.state === wanted.state &&
    last.description.trim() === wanted.description.trim() &&
    last.awaits === wanted.awaits
  );
}

export function statusIsCurrent(context: VerdictContext, situation: Situation): boolean {
  return shows(situation, wantedStatus(context, situation));
}

/** Returns the situation with the status in it. A person's request for a review is recorded there, and so spent. */
export async function ensureStatus(context: VerdictContext, situation: Situation): Promise<Situation> {
  const wanted = wantedStatus(context, situation);
  if (shows(situation, wanted)) return situation;
  const { snapshot } = situation;
  const { pull } = snapshot;
  const after = lastReviewId(snapshot.reviews);
  const record = { after, asked: snapshot.request === "review" ? after : undefined, awaits: wanted.awaits };
  const status = { state: wanted.state, description: wanted.description, url: statusUrl(pull, record) };
  await context.forge.postStatus(pull.repo, pull.head, status);
  const posted = { ...status, author: context.account, createdAt: snapshot.now };
  const records = [
    ...snapshot.records,
    { ...posted, ...record, v: MARKER_VERSION, pull: pull.number, base: pull.base } as const,
  ];
  return { ...situation, shownStatus: posted, snapshot: { ...snapshot, records, request: null } };
}
