import { MINUTE_MS, wake } from "@council/records";
import { pullKey, type Step } from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { joinLine, lineFor, takeMergeTurn } from "../merge-turn.ts";
import { wasHandedOver } from "./beats.ts";
import { pauseLine } from "./line-pause.ts";
import { callMerge } from "./merge-call.ts";
import type { Situation } from "./situation.ts";
import { ensureStatus } from "./status.ts";
import { nudgeNextToUpdate, takeUpdateTurn } from "./update-turn.ts";

/** Gitea's "try again later" clears in a few seconds, unless it hides a trouble that lasts. */
const BUSY_MS = 20_000;
/** Or unless it is checking every other pull request too, as it does after each merge of a burst. */
const BUSY_WITHOUT_TROUBLE_MS = 10 * MINUTE_MS;
/** Shorter than the life of the turn to merge. */
const LONGEST_RETRY_MS = 10_000;
const FIRST_RETRY_MS = 250;
/** How long the forge gets to move the head after it agreed to update the branch. */
const UPDATE_MS = 15_000;
const UPDATE_POLL_MS = 2_000;

export interface Attempt {
  situation: Situation;
  /** `queued` waits its turn behind another merge into the same base. */
  is: "merged" | "queued" | "not-merged";
}

function instead(situation: Situation, step: Step): Attempt {
  return { situation: { ...situation, decision: { ...situation.decision, step } }, is: "not-merged" };
}

function refused(situation: Situation, message: string): Attempt {
  return instead(situation, { do: "hand-over", why: { cause: "merge-refused", message } });
}

/** What git can tell of a merge that will never be taken. */
async function lastingTrouble({ git, forge }: VerdictContext, { snapshot }: Situation): Promise<string | null> {
  const { pull, branch } = snapshot;
  const repository = git.repository(pull.repo, forge.gitRemote);
  if (await repository.conflicts(pull.head, branch.tip)) return "it conflicts with its base";
  // A Gitea that is stopped in the middle of a merge can have pushed it, and never marks the pull request.
  const hasLanded = await repository.isAncestor(pull.head, branch.tip);
  return hasLanded ? "its commits are already in its base, so it only needs closing" : null;
}

async function retryLater(context: VerdictContext, situation: Situation, message: string): Promise<Attempt> {
  const { records, queue } = context;
  const { pull, branch } = situation.snapshot;
  // Each move of the base sets the forge checking for conflicts again, so the clock starts again too.
  const since = await records.busySince.claim(`${pullKey(pull)}|${pull.head}|${branch.tip}`, Date.now());
  const waited = Date.now() - since;
  const trouble = await lastingTrouble(context, situation);
  if (waited >= (trouble === null ? BUSY_WITHOUT_TROUBLE_MS : BUSY_MS) || wasHandedOver(situation, "merge-refused")) {
    return refused(situation, trouble ?? message);
  }
  const delayMs = Math.min(Math.max(FIRST_RETRY_MS, Math.round(waited / 2)), LONGEST_RETRY_MS);
  // The next in line would find the forge as busy, unless the trouble is this pull request's own.
  if (trouble !== null || waited >= BUSY_MS) {
    await wake(queue, pull, delayMs);
  } else {
    await pauseLine(context, pull, delayMs);
    await joinLine(context, pull);
  }
  return instead(situation, { do: "wait", why: { for: "forge" } });
}

async function updateBranch(context: VerdictContext, situation: Situation): Promise<Attempt> {
  const { pull, records, now } = situation.snapshot;
  if (!(await takeUpdateTurn(context, pull))) {
    return instead(situation, { do: "wait", why: { for: "turn-to-update" } });
  }
  const began = records.find(({ awaits }) => awaits === "update");
  const waiting = instead(situation, { do: "wait", why: { for: "update" } });
  // The status comes first: it is the record that lets people's approvals carry over to the new head.
  const recorded = began === undefined ? await ensureStatus(context, waiting.situation) : waiting.situation;
  const result = await context.forge.updateBranch(pull);
  const overdue = began !== undefined && now - began.createdAt > UPDATE_MS;
  if (!overdue) await wake(context.queue, pull, UPDATE_POLL_MS);
  if (result.is === "refused" && overdue) {
    return refused(recorded, `the branch must be up to date, and could not be updated (${result.message})`);
  }
  return { situation: recorded, is: "not-merged" };
}

/** Gate 5. Returns the situation with the step that the forge's answer calls for. */
export async function attemptMerge(context: VerdictContext, decided: Situation): Promise<Attempt> {
  const { forge, log } = context;
  const { pull } = decided.snapshot;
  if (!(await takeMergeTurn(context, pull))) {
    await joinLine(context, pull);
    return { situation: decided, is: "queued" };
  }
  // Branch protection may require the council's own status.
  const isGreen = decided.shownStatus?.state === "success" && decided.snapshot.records.length > 0;
  const situation = isGreen ? decided : await ensureStatus(context, decided);
  const result = await callMerge(context, situation);
  log.info({ result }, result.is === "merged" ? "merged" : "the forge did not merge");
  switch (result.is) {
    case "merged":
      if (forge.unmergeable && (await lineFor(context, pull)).length > 0) await pauseLine(context, pull, 0);
      await nudgeNextToUpdate(context, pull);
      return { situation, is: "merged" };
    case "changed":
      return retryLater(context, situation, "the forge says that the pull request has changed");
    case "busy":
      return retryLater(context, situation, result.message);
    case "behind":
      return updateBranch(context, situation);
    case "blocked-by-review":
    case "refused":
      return refused(situation, result.message);
  }
}
