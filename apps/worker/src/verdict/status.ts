import {
  type Awaited,
  awaitedBy,
  type CommitStatus,
  clip,
  type Decision,
  isGreen,
  lastReviewId,
  statusUrl,
} from "@council/rules";
import { reasonOf } from "@council/wording";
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

function wantedStatus(context: VerdictContext, { decision, notes }: Situation): Wanted {
  const { step } = decision;
  const updating = step.do === "wait" && step.why.for === "update";
  return {
    state: stateOf(decision),
    description: describe(context, reasonOf(decision, notes)),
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
async function ensure(context: VerdictContext, situation: Situation, wanted: Wanted): Promise<Situation> {
  if (shows(situation, wanted)) return situation;
  const { snapshot } = situation;
  const { pull } = snapshot;
  const after = lastReviewId(snapshot.reviews);
  const record = { after, asked: snapshot.request === "review" ? after : undefined, awaits: wanted.awaits };
  const status = { state: wanted.state, description: wanted.description, url: statusUrl(pull, record) };
  await context.forge.postStatus(pull.repo, pull.head, status);
  const posted = { ...status, author: context.account, createdAt: snapshot.now };
  const records = [...snapshot.records, { ...posted, ...record, v: 1 as const, pull: pull.number, base: pull.base }];
  return { ...situation, shownStatus: posted, snapshot: { ...snapshot, records, request: null } };
}

export function ensureStatus(context: VerdictContext, situation: Situation): Promise<Situation> {
  return ensure(context, situation, wantedStatus(context, situation));
}
