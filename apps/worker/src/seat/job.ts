import type { JobOutcome, RunningJob } from "@council/queue";
import { expectEcho, nudge, type Order, pullJob, seatKey, wake } from "@council/records";
import { type Answer, type Pull, type PullRef, reviewsOfSeat, type SeatReview, sameRevision } from "@council/rules";
import { SeatFault } from "@council/seats";
import type { SeatContext } from "../context.ts";
import { heldForge } from "../held-forge.ts";
import { joinLine } from "../merge-turn.ts";
import { inPostingTurn } from "../posting-turn.ts";
import { type Prepared, prepareAnswer, type Task } from "./answer.ts";
import { composeReview } from "./compose.ts";
import { givingUp, handleFault, holdBack, readTrouble } from "./trouble.ts";

/** A push replaces the order, at the latest by the next sweep. Only an older one is checked before it is paid for. */
const FRESH_MS = 30_000;
const CANCEL_POLL_MS = 500;
/** Seats that finish within this of each other cause one verdict run, not one each. */
const PEERS_MS = 1_500;
/** A review that keeps vanishing after it is posted is a fault to show, not a reason to post for ever. */
const MOST_POSTS = 3;

function isCurrent(pull: Pull, order: Order): boolean {
  return pull.state === "open" && !pull.draft && sameRevision(pull, order);
}

/** The marker check: whether this order has been answered, by this run's twin or by a run that died after posting. */
function isAnswered(own: SeatReview[], order: Order): boolean {
  return own.some(({ review, marker }) => review.id > order.after && marker !== null && sameRevision(marker, order));
}

/** This seat's reviews so far, or null when the order no longer needs an answer. */
async function look(
  { forge, seat, account }: SeatContext,
  ref: PullRef,
  order: Order,
  readPull: boolean,
): Promise<SeatReview[] | null> {
  const [reviews, pull] = await Promise.all([forge.reviews(ref), readPull ? forge.pull(ref) : null]);
  const own = reviewsOfSeat(seat.name, account, order.throughClerk, reviews);
  return isAnswered(own, order) || (pull !== null && !isCurrent(pull, order)) ? null : own;
}

/** Returns the answer that it came to, if it needed one. */
async function fulfil(context: SeatContext, task: Omit<Task, "own">): Promise<Answer["vote"] | null> {
  const { account } = context;
  const { pull, order, signal } = task;
  if (order.accountId !== account.id) {
    throw new SeatFault("passing", `its workers use different forge accounts, and this one is ${account.login}`);
  }
  const fresh = Date.now() - order.placedAt < FRESH_MS;
  // With no earlier review there is none to build on. If a run has posted since, its saved answer costs nothing.
  const before = fresh && order.after === 0 ? [] : await look(context, pull, order, !fresh);
  if (before === null) return null;
  const prepared = await prepareAnswer(context, { ...task, own: before });
  await inPostingTurn(context, pull, signal, () => post(context, task, prepared));
  return prepared.answer.vote;
}

async function post(
  context: SeatContext,
  { pull, order, signal }: Omit<Task, "own">,
  prepared: Prepared,
): Promise<void> {
  const { forge, seat, account, records, queue, counters, log } = context;
  const own = await look(context, pull, order, true);
  if (own === null) return;
  const posts = `posts|${seatKey(seat.name, pull)}|${order.head}|${order.base}|${order.after}`;
  if ((await records.count(posts, 0)) >= MOST_POSTS) throw new Error("the forge does not keep its review");
  await expectEcho(queue.store, { pull, senderId: account.id, event: "review" });
  signal.throwIfAborted();
  await forge.postReview(pull, composeReview(seat, forge.kind, order, prepared, own));
  const { answer, seconds, carriedFrom } = prepared;
  log.info({ vote: answer.vote, ...answer.usage, seconds, carriedFrom }, "posted a review");
  await Promise.all([records.count(posts, 1), counters.answer(seat.name, answer.vote, seconds)]);
}

async function finish(
  { records, queue, seat }: SeatContext,
  pull: PullRef,
  order: Order,
  vote: Answer["vote"] | null,
): Promise<void> {
  const key = seatKey(seat.name, pull);
  await Promise.all([records.orders.remove(key, order), records.troubles.remove(key)]);
  const peers = await records.orders.getMany(order.peers.map((peer) => seatKey(peer, pull)));
  if (peers.some((peer) => peer !== null)) return wake(queue, pull, PEERS_MS, order.peers);
  // A merge may be next, and a decision made before its turn in the base would only have to be made again.
  await (vote === "approve"
    ? joinLine({ records, queue }, { ...pull, base: order.base })
    : nudge(queue, pull, "urgent"));
}

/** Aborts once the verdict job has replaced the order or taken it back. */
function watchOrder(
  { records, seat }: SeatContext,
  pull: PullRef,
  order: Order,
): { signal: AbortSignal; stop(): void } {
  const controller = new AbortController();
  const timer = setInterval(async () => {
    // A store that does not answer cancels nothing.
    const current = await records.orders.get(seatKey(seat.name, pull)).catch(() => order);
    if (current === null || !sameRevision(current, order)) controller.abort(new Error("the review was superseded"));
  }, CANCEL_POLL_MS);
  return { signal: controller.signal, stop: () => clearInterval(timer) };
}

/** Answers the verdict job's current order for one pull request, if there is one. */
export async function runSeatJob(shared: SeatContext, job: RunningJob): Promise<JobOutcome> {
  const { repo, number } = pullJob.parse(job.data);
  const pull = { repo, number };
  const order = await shared.records.orders.get(seatKey(shared.seat.name, pull));
  if (order === null) return undefined;
  const log = shared.log.child({ repo, pull: number, revision: `${order.head}:${order.base}` });
  const context = { ...shared, forge: heldForge(shared.forge, job), log };
  const trouble = await readTrouble(context, pull, order);
  const held = await holdBack(context, pull, order, trouble);
  if (held !== null) return held;

  const superseded = watchOrder(context, pull, order);
  try {
    const signal = AbortSignal.any([job.signal, superseded.signal]);
    const vote = await fulfil(context, { pull, order, signal, giveUp: givingUp(trouble, Date.now()) });
    await finish(context, pull, order, vote);
  } catch (error) {
    if (job.signal.aborted) throw error;
    if (!superseded.signal.aborted) {
      log.warn({ err: error }, "the seat could not answer");
      return await handleFault(context, pull, order, error as Error, job.lastAttempt);
    }
    log.info("cancelled a superseded review");
  } finally {
    superseded.stop();
  }
  return undefined;
}
