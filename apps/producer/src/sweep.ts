import { ForgeError, type ForgeReader } from "@council/forge";
import type { Backend, JobOutcome, RunningJob } from "@council/queue";
import {
  nudge,
  type Summary,
  SWEEP_ALL,
  SWEEP_QUEUE,
  seatKey,
  sweep,
  sweepFingerprint,
  sweepJob,
} from "@council/records";
import { type RepoName, SETTINGS_FILE } from "@council/rules";
import type { ProducerContext } from "./context.ts";

const REPOSITORIES_AT_ONCE = 4;

export interface SweepContext extends ProducerContext {
  forge: ForgeReader;
}

/** An owner that cannot be listed is recorded under its pattern, so that the board and `--once` can name it. */
async function listOwner({ forge, records, redact }: SweepContext, pattern: string): Promise<RepoName[]> {
  const repos = await forge.repositories(pattern.slice(0, -2)).catch(async (error: Error) => {
    await records.repos.put(pattern, { at: Date.now(), error: redact(error.message) });
    throw error;
  });
  await records.repos.remove(pattern);
  return repos;
}

/** Queues a sweep of each repository. One owner that cannot be listed does not hold up the others. */
async function sweepAll(context: SweepContext): Promise<void> {
  const { repos, queue, records } = context;
  const swept = new Set<RepoName>();
  const results = await Promise.allSettled(
    repos.map(async (pattern) => {
      for (const repo of pattern.endsWith("/*") ? await listOwner(context, pattern) : [pattern]) {
        swept.add(repo);
        await sweep(queue, repo);
      }
    }),
  );
  for (const result of results) if (result.status === "rejected") throw result.reason;
  for (const repo of (await records.repos.list()).keys()) if (!swept.has(repo)) await records.repos.remove(repo);
}

/** A seat that is awaited but has no order has finished without its nudge, or lost the order with the store. */
async function isStranded({ records }: SweepContext, summary: Summary): Promise<boolean> {
  const asked = summary.seats.filter(({ is }) => is === "asked");
  return (await records.orders.getMany(asked.map(({ seat }) => seatKey(seat, summary)))).includes(null);
}

/** Nudges each pull request that may need a new decision, and makes no call for any other. */
async function sweepRepository(context: SweepContext, repo: RepoName): Promise<void> {
  const { forge, queue, records } = context;
  const summaries = await records.summaries(repo).list();
  const [pulls, sitting] = await Promise.all([forge.openPulls(repo), records.sitting.get("council")]);
  const settingsFile = pulls.length > 0 ? await forge.file(repo, null, SETTINGS_FILE) : null;
  for (const pull of pulls) {
    const summary = summaries.get(`${pull.number}`);
    summaries.delete(`${pull.number}`);
    const unchanged = summary?.fingerprint === sweepFingerprint(pull, sitting?.fingerprint ?? "", settingsFile);
    if (unchanged && summary.recheckAt > Date.now() && !(await isStranded(context, summary))) continue;
    await nudge(queue, pull, summary?.state === "approved" ? "urgent" : "fair");
  }
  // What is left has closed, and its verdict job clears it away.
  for (const summary of summaries.values()) await nudge(queue, summary, "fair");
}

async function runSweepJob(context: SweepContext, job: RunningJob): Promise<JobOutcome> {
  const { repo } = sweepJob.parse(job.data);
  const { records, log, redact } = context;
  try {
    await (repo === null ? sweepAll(context) : sweepRepository(context, repo));
    if (repo !== null) await records.repos.put(repo, { at: Date.now(), error: null });
    return undefined;
  } catch (error) {
    const message = redact((error as Error).message);
    log.warn({ repo, err: error }, "the sweep failed");
    if (repo !== null) await records.repos.put(repo, { at: Date.now(), error: message });
    // A scheduled job is not put back: the next one is on its way.
    if (error instanceof ForgeError && error.retryInMs !== null)
      return repo === null ? undefined : { againInMs: error.retryInMs };
    throw new Error(message);
  }
}

/** With `everyMs` null, nothing is scheduled, and the caller queues the sweeps. */
export async function startSweep(context: SweepContext, backend: Backend, everyMs: number | null): Promise<void> {
  await backend.work(SWEEP_QUEUE, (job) => runSweepJob(context, job), { concurrency: REPOSITORIES_AT_ONCE });
  if (everyMs === null) return;
  await backend.schedule(SWEEP_QUEUE, "sweep", everyMs, SWEEP_ALL);
}
