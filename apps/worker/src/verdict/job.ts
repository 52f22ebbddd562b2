import { coversRepo } from "@council/config";
import { ForgeError } from "@council/forge";
import type { JobOutcome, RunningJob } from "@council/queue";
import { pullJob, type Sitting, type Summary, seatKey, sweepFingerprint, wake } from "@council/records";
import { awaitedSince, type PullRef, pullKey } from "@council/rules";
import type { VerdictContext } from "../context.ts";
import { heldForge } from "../held-forge.ts";
import { passMergeTurn } from "../merge-turn.ts";
import { ensureBeats } from "./beats.ts";
import { acknowledge, applyHold } from "./commands.ts";
import { countDecision } from "./counting.ts";
import { reportFailure } from "./failure.ts";
import { attemptMerge } from "./merge.ts";
import { FRESH_MS } from "./merge-call.ts";
import { ensureOrders } from "./orders.ts";
import { readSituation, type Situation } from "./situation.ts";
import { ensureStatus } from "./status.ts";
import { summarise } from "./summary.ts";
import { settleUpdateTurn } from "./update-turn.ts";

/** Workers announce their accounts every few seconds. One that has not after a minute is left to the sweep. */
const ACCOUNTS_POLL_MS = 2_000;
const ACCOUNTS_PATIENCE_MS = 60_000;

async function readFresh(context: VerdictContext, ref: PullRef): Promise<Situation> {
  const expected = await context.records.expectations.get(pullKey(ref));
  const began = Date.now();
  const situation = await readSituation(context, ref, expected);
  const stale = situation.decision.step.do === "merge" && Date.now() - began > FRESH_MS;
  return stale ? readSituation(context, ref, situation.snapshot.pull) : situation;
}

/** The waits that end with time alone, which no webhook will announce. */
function wakeInMs({ decision: { step }, snapshot: { records, now } }: Situation): number | null {
  if (step.do !== "wait") return null;
  if (step.why.for === "late-checks") return step.why.inMs;
  const waited = now - (awaitedSince(records, "seats") ?? now);
  return step.why.for === "accounts" && waited < ACCOUNTS_PATIENCE_MS ? ACCOUNTS_POLL_MS : null;
}

async function forget(context: VerdictContext, ref: PullRef): Promise<void> {
  const { records, bench } = context;
  const summaries = records.summaries(ref.repo);
  const summary = await summaries.get(`${ref.number}`);
  await Promise.all([
    // Its turn to merge may have been taken for it while it was being merged or closed.
    summary && passMergeTurn(context, summary),
    summaries.remove(`${ref.number}`),
    records.expectations.remove(pullKey(ref)),
    ...bench.enabled.map(({ name }) => records.orders.remove(seatKey(name, ref))),
  ]);
}

async function carryOut(
  context: VerdictContext,
  sitting: Sitting,
  decided: Situation,
  earlier: Summary | null,
): Promise<void> {
  const { records, queue } = context;
  const { pull, request } = decided.snapshot;
  await ensureOrders(context, decided);
  await applyHold(context, pull, decided.commands);

  const attempt = decided.decision.step.do === "merge" ? await attemptMerge(context, decided) : null;
  const situation = attempt?.situation ?? decided;
  const merged = attempt?.is === "merged";
  if (attempt?.is !== "queued") {
    await Promise.all([passMergeTurn(context, pull), settleUpdateTurn(context, situation)]);
    await ensureBeats(context, situation);
    // A draft gets no status, unless it had one that would otherwise go on showing.
    const backToDraft = pull.state === "open" && situation.snapshot.records.length > 0;
    if (situation.decision.step.do !== "nothing" || backToDraft) await ensureStatus(context, situation);
    await acknowledge(context, pull, situation.commands);
    if (request !== null && !pull.draft) await records.requests.remove(pullKey(pull), { ...pull, kind: request });
  }
  if (pull.state === "open") await countDecision(context.counters, situation, merged);

  if (merged) await records.merged.put(pullKey(pull), true);
  if (merged || pull.state !== "open") return forget(context, pull);
  const fingerprint = sweepFingerprint(pull, sitting.fingerprint, situation.text);
  const summary = summarise(situation, earlier, fingerprint, Date.now());
  await records.summaries(pull.repo).put(`${pull.number}`, { ...summary, reason: context.redact(summary.reason) });
  await records.expectations.put(pullKey(pull), pull);
  // The board finds summaries by repository, and a new one may not have been swept yet.
  if (earlier === null) await records.repos.claim(pull.repo, { at: Date.now(), error: null });
  if (summary.reason !== earlier?.reason) context.log.info({ step: situation.decision.step.do }, summary.reason);
  const delayMs = wakeInMs(situation);
  if (delayMs !== null) await wake(queue, pull, delayMs);
}

function isNotFound(error: unknown): boolean {
  return error instanceof ForgeError && error.status === 404;
}

/** Reads one pull request afresh, decides, and carries the decision out. Every step of it may run twice. */
export async function runVerdictJob(shared: VerdictContext, sitting: Sitting, job: RunningJob): Promise<JobOutcome> {
  const { repo, number } = pullJob.parse(job.data);
  const ref = { repo, number };
  const context = {
    ...shared,
    signal: job.signal,
    forge: heldForge(shared.forge, job),
    log: shared.log.child({ repo, pull: number }),
  };
  const { records } = context;
  const [earlier, merged] = await Promise.all([
    records.summaries(repo).get(`${number}`),
    records.merged.get(pullKey(ref)),
  ]);
  if (merged || !coversRepo(context.repos, repo)) return forget(context, ref).then(() => undefined);
  try {
    const situation = await readFresh(context, ref);
    const { head, base } = situation.snapshot.pull;
    context.log = context.log.child({ revision: `${head}:${base}` });
    await carryOut(context, sitting, situation, earlier);
    return undefined;
  } catch (error) {
    if (job.signal.aborted) throw error;
    if (earlier !== null) await passMergeTurn(context, earlier);
    if (isNotFound(error) && (await context.forge.pull(ref).then(() => false, isNotFound))) {
      context.log.warn("the pull request does not exist, or the clerk may not see it");
      return forget(context, ref).then(() => undefined);
    }
    context.log.warn({ err: error }, "the verdict job failed");
    if (error instanceof ForgeError && error.retryInMs !== null) return { againInMs: error.retryInMs };
    const message = context.redact((error as Error).message);
    if (job.lastAttempt) await reportFailure(context, ref, earlier, message);
    // The board shows what a job throws.
    throw new Error(message);
  }
}
