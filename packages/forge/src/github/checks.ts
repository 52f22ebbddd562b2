import { type Check, type PostedStatus, type Sha, STATUS_CONTEXT } from "@council/rules";
import { z } from "zod";
import type { CommitChecks } from "../forge.ts";
import { author, text, time } from "./answers.ts";
import type { Api } from "./api.ts";

const status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.enum(["pending", "success", "failure", "error"]),
  description: text,
  target_url: text,
  creator: author,
  created_at: time,
});

const run = z.object({
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ id: z.number() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
});

const suite = z.object({
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  app: z.object({ slug: z.string().optional() }).nullable(),
});

type Suite = z.output<typeof suite>;
type Status = z.output<typeof status>;
type Run = z.output<typeof run>;

const statusPage = z.array(status);
const runPage = z.object({ check_runs: z.array(run) }).transform((page) => page.check_runs);
const suitePage = z.object({ check_suites: z.array(suite) }).transform((page) => page.check_suites);

const FAILING_SUITES = ["failure", "timed_out", "startup_failure"];
const STATUS_STATES = { success: "green", pending: "pending", failure: "red", error: "red" } as const;
const PASSING_CONCLUSIONS = ["success", "neutral", "skipped"];
const SEVERITY = { green: 0, pending: 1, red: 2 };

export async function readChecks(api: Api, head: Sha): Promise<CommitChecks> {
  const [listed, runs, suites] = await Promise.all([
    api.list("/commits/{head}/statuses", { head }, statusPage),
    api.list("/commits/{head}/check-runs", { head }, runPage),
    api.list("/commits/{head}/check-suites", { head }, suitePage),
  ]);
  // The newest come first, so a status posted between two pages makes another show twice.
  const statuses = [...new Map(listed.map((row) => [row.id, row])).values()].sort((one, other) => one.id - other.id);
  const isCouncil = (row: Status): boolean => row.context.toLowerCase() === STATUS_CONTEXT;
  // GitHub ignores the letter case of a context.
  const latest = new Map(statuses.filter((row) => !isCouncil(row)).map((row) => [row.context.toLowerCase(), row]));
  const ofStatuses = [...latest.values()].map((row) => ({ name: row.context, state: STATUS_STATES[row.state] }));
  const checks = worstByName([...ofStatuses, ...withoutSuperseded(runs).map(runCheck)]);
  return {
    checks: checks.every(({ state }) => state === "green")
      ? worstByName([...checks, ...suites.flatMap(workflowCheck)])
      : checks,
    council: statuses.filter(isCouncil).map(postedStatus),
  };
}

/**
 * Runs of one name in two suites may be two workflows, so both must pass. The exception is a run that was cancelled
 * for a later one, as a workflow's `concurrency` does.
 */
function withoutSuperseded(runs: Run[]): Run[] {
  const key = (each: Run): string => `${each.app?.id} ${each.name}`;
  const suite = (each: Run): number => each.check_suite?.id ?? 0;
  const newestSuite = new Map<string, number>();
  for (const each of runs) {
    // A skipped run tested nothing, so it replaces nothing.
    if (each.conclusion !== "skipped")
      newestSuite.set(key(each), Math.max(suite(each), newestSuite.get(key(each)) ?? 0));
  }
  return runs.filter((each) => each.conclusion !== "cancelled" || suite(each) === newestSuite.get(key(each)));
}

/**
 * A workflow has no run yet for a job that `needs` another, and none at all while a fork's waits to be allowed. Only
 * its suite tells. Other Apps get a suite for every commit, which stays queued for ever if they have nothing to say.
 */
function workflowCheck({ app, status, conclusion }: Suite): Check[] {
  if (app?.slug !== "github-actions") return [];
  const name = "a GitHub Actions workflow";
  if (status !== "completed" || conclusion === "action_required") return [{ name, state: "pending" }];
  return FAILING_SUITES.includes(conclusion ?? "") ? [{ name, state: "red" }] : [];
}

function runCheck({ name, status, conclusion }: Run): Check {
  if (status !== "completed") return { name, state: "pending" };
  return { name, state: PASSING_CONCLUSIONS.includes(conclusion ?? "") ? "green" : "red" };
}

function worstByName(checks: Check[]): Check[] {
  const worst = new Map<string, Check>();
  for (const check of checks) {
    const known = worst.get(check.name);
    if (!known || SEVERITY[check.state] > SEVERITY[known.state]) worst.set(check.name, check);
  }
  return [...worst.values()];
}

function postedStatus({ state, description, target_url, creator, created_at }: Status): PostedStatus {
  return { state, description, url: target_url, author: creator, createdAt: created_at };
}
