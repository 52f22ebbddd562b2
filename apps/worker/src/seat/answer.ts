import { setTimeout as sleep } from "node:timers/promises";
import type { Change, ChangedFile, Repository } from "@council/changes";
import { StoreUnreachableError } from "@council/queue";
import { awaitTurn, fingerprint, MINUTE_MS, type Order, seatKey } from "@council/records";
import {
  type Answer,
  findingsOf,
  type PullRef,
  pastVotes,
  type SeatMarker,
  type SeatReview,
  type Sha,
  sameRevision,
} from "@council/rules";
import { type ReviewHooks, type ReviewRequest, review, SeatFault } from "@council/seats";
import { NO_USAGE } from "@council/seats/cost";
import type { SeatContext } from "../context.ts";

/** Calls that may have been paid for and never finished, before the seat gives up on a revision. */
const MOST_UNFINISHED = 5;
/** How long an answer that is paid for is held in memory while the store is down. */
const SAVE_PATIENCE_MS = 10 * MINUTE_MS;
const SAVE_RETRY_MS = 250;

export interface Task {
  pull: PullRef;
  order: Order;
  /** This seat's reviews of the pull request so far. */
  own: SeatReview[];
  signal: AbortSignal;
  /** The cause of the abstention, if the model is out of reach this time too. */
  giveUp: string | null;
}

export interface Prepared {
  answer: Answer;
  read: SeatMarker["read"];
  files: ChangedFile[];
  /** The head on which this vote was first cast. */
  carriedFrom: Sha | null;
  /** Null when no model was called. */
  seconds: number | null;
}

function abstention(cause: string): Answer {
  return { vote: "abstain", summary: cause, findings: [], unseen: [], usage: NO_USAGE };
}

async function earlierOf(
  repository: Repository,
  { own, order }: Task,
  change: Change,
): Promise<ReviewRequest["earlier"]> {
  const last = pastVotes(own, order.base).at(-1);
  if (last === undefined) return null;
  // A seat that is not shown all of its earlier findings must read the whole change again.
  const span = last.whole && last.read !== null ? { mergeBase: last.read.mergeBase, head: last.head } : null;
  return { vote: last.vote, findings: findingsOf(last), since: span && (await repository.changeSince(span, change)) };
}

/** Returns what the key then holds. It goes on after the job has lost its lock, for the next run's sake. */
async function save({ records }: SeatContext, key: string, answer: string): Promise<string> {
  for (const deadline = Date.now() + SAVE_PATIENCE_MS; ; await sleep(SAVE_RETRY_MS)) {
    try {
      return await records.answers.claim(key, answer);
    } catch (error) {
      if (!(error instanceof StoreUnreachableError) || Date.now() > deadline) throw error;
    }
  }
}

/** Asks the model, unless an earlier run has paid for the answer already. */
async function draw(
  context: SeatContext,
  repository: Repository,
  task: Task,
  change: Change,
): Promise<Pick<Prepared, "answer" | "seconds">> {
  const { seat, access, records, ledger, counters, caps, queue, redact } = context;
  const { order, signal } = task;
  // After an abstention the seat is asked anew, so what it saved before must not answer for it.
  const round = task.own.findLast(({ marker }) => marker?.vote === "abstain")?.review.id ?? 0;
  const key = `${seatKey(seat.name, task.pull)}|${fingerprint(order.base, change.patchId, order.ignoredPaths, seat.model, round)}`;
  const saved = await records.answers.get(key);
  if (saved !== null) return { answer: JSON.parse(saved) as Answer, seconds: null };
  if ((await records.count(key, 0)) >= MOST_UNFINISHED) {
    return { answer: abstention(`${MOST_UNFINISHED} calls to the model never finished.`), seconds: null };
  }

  // Counted before the first call and taken back if it ends cleanly, since a killed worker can count nothing.
  let counted: Promise<number> | undefined;
  const hooks: ReviewHooks = {
    signal,
    redact,
    async charge(estimateUsd) {
      if (seat.requestsPerMinute !== undefined) await awaitTurn(queue.store, seat.name, seat.requestsPerMinute, signal);
      const correct = await ledger.charge(seat.name, estimateUsd, caps);
      counted ??= records.count(key, 1);
      await counted;
      return async (usage) => {
        // The answer is paid for: a store that is down must not lose it.
        await Promise.allSettled([correct(usage), counters.usage(seat.name, usage)]);
      };
    },
    async once(part, ask) {
      return (await records.answers.get(`${key}|${part}`)) ?? save(context, `${key}|${part}`, await ask());
    },
  };
  const began = Date.now();
  try {
    const request = {
      ...order,
      change,
      headTree: repository.tree(order.head),
      baseTree: repository.tree(order.baseTip),
      earlier: await earlierOf(repository, task, change),
    };
    // Of two workers that both drew, the first to save speaks for both.
    const first = await save(context, key, JSON.stringify(await review(seat, access, request, hooks)));
    return { answer: JSON.parse(first) as Answer, seconds: (Date.now() - began) / 1000 };
  } catch (error) {
    const kind = error instanceof SeatFault ? error.kind : null;
    if (counted && kind !== "unfinished") await records.count(key, -1);
    if (kind === "passing" && task.giveUp !== null) return { answer: abstention(task.giveUp), seconds: null };
    throw error;
  }
}

/** A seat's answer for the ordered revision, at the least cost. */
export async function prepareAnswer(context: SeatContext, task: Task): Promise<Prepared> {
  const { order, pull } = task;
  const repository = context.git.repository(pull.repo, context.forge.gitRemote);
  const result = await repository.change({ head: order.head, baseTip: order.baseTip, ignored: order.ignoredPaths });
  const change = result.is === "change" ? result.change : null;
  const read = change && { mergeBase: change.mergeBase, patchId: change.patchId };
  const files = change?.files ?? [];

  const votes = pastVotes(task.own, order.base);
  const samePatch = votes.findLast((vote) => read !== null && vote.read?.patchId === read.patchId);
  const cast = votes.findLast((vote) => sameRevision(vote, order)) ?? samePatch;
  if (cast !== undefined) {
    const answer = { vote: cast.vote, summary: cast.summary, findings: findingsOf(cast), unseen: [], usage: NO_USAGE };
    const stillRead = cast.read?.patchId === read?.patchId ? read : cast.read;
    return { answer, read: stillRead, files, carriedFrom: cast.head, seconds: null };
  }
  const drawn =
    result.is === "change"
      ? await draw(context, repository, task, result.change)
      : { answer: abstention(result.why), seconds: null };
  return { ...drawn, read, files, carriedFrom: null };
}
