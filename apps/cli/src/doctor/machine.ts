import { tmpdir } from "node:os";
import { run } from "@council/changes/git";
import {
  childEnvironment,
  type Environment,
  keyVariableOf,
  readModelAccess,
  type Seat,
  type StoreSettings,
} from "@council/config";
import { openClient } from "@council/queue";
import { openRecords } from "@council/records";
import { checkAccess } from "@council/seats/access";
import { attempt, type Finding, fault, ok, unchecked, warning } from "./findings.ts";

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = "2.38";
const VERSION_DEADLINE_MS = 10_000;

const PROGRAMS: Partial<Record<Seat["route"], string>> = {
  codex: "npm install -g @openai/codex",
  "claude-code": "npm install -g @anthropic-ai/claude-code",
};

export function checkGit(environment: Environment): Promise<Finding[]> {
  const fix = `Install git ${OLDEST_GIT} or later, and put it on PATH.`;
  return attempt(fix, async () => {
    const place = { cwd: tmpdir(), environment: childEnvironment(environment) };
    const version = /\d[\d.]*\d/.exec(await run(place, ["--version"], { deadlineMs: VERSION_DEADLINE_MS }))?.[0] ?? "0";
    const isOld = version.localeCompare(OLDEST_GIT, "en", { numeric: true }) < 0;
    return [isOld ? fault(`git ${version} is too old. ${fix}`) : ok(`git ${version} runs.`)];
  });
}

function fixFor(seat: Seat, problem: string): string {
  if (/is not installed|does not start|cannot be run/.test(problem)) {
    const install = seat.command === undefined ? PROGRAMS[seat.route] : undefined;
    return install ? `Run ${install}, or correct PATH.` : "Correct its command in TIME_SEATS_FILE, or PATH.";
  }
  const key = keyVariableOf(seat);
  const address = seat.baseUrl ? "its baseUrl in TIME_SEATS_FILE" : key?.replace("API_KEY", "BASE_URL");
  return key === null ? `Check ${address}.` : `Check ${key}, and ${address} if that is set.`;
}

export function checkSeat(environment: Environment, listed: Seat): Promise<Finding[]> {
  return attempt("", async () => {
    const { seat, access } = readModelAccess(environment, listed);
    const result = await checkAccess(seat, access);
    if (!result.ok) {
      return [fault(`Seat ${seat.name}: ${result.problem.replace(/\.?$/, ".")} ${fixFor(seat, result.problem)}`)];
    }
    if (access.subscriptionToken !== null) {
      return [unchecked(`Seat ${seat.name}: its CLI starts, but CLAUDE_CODE_OAUTH_TOKEN cannot be tried at no cost.`)];
    }
    if (seat.route === "command") return [ok(`Seat ${seat.name}: its program is there. It was not run.`)];
    const reached = access.key === null ? "its endpoint answers" : `${keyVariableOf(seat)} is accepted`;
    return [ok(`Seat ${seat.name}: ${seat.route in PROGRAMS ? "its CLI starts, and " : ""}${reached}.`)];
  });
}

export function checkQueue(store: StoreSettings): Promise<Finding[]> {
  return attempt("", async () => {
    const errors: Error[] = [];
    const queue = await openClient({ ...store, onError: (error) => errors.push(error) });
    try {
      const pauses = await openRecords(queue.store).pauses.list();
      const embedded = `The embedded store in ${store.dataDir} ${queue.throughService ? "answers, through the running service" : "opens"}.`;
      return [
        ok(store.redisUrl === null ? embedded : "Redis at REDIS_URL answers."),
        ...errors.map(({ message }) => warning(message)),
        ...[...pauses]
          .filter(([, { until }]) => until > Date.now())
          .map(([seat, { message }]) => warning(`Seat ${seat} is paused, and resumes by itself: ${message}`)),
      ];
    } finally {
      await queue.close();
    }
  });
}
