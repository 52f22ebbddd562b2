import { type LocalRepository, openLocalRepository } from "@council/changes";
import {
  checkSpelling,
  childEnvironment,
  type Environment,
  gather,
  gatherList,
  readBench,
  readCaps,
  readModelAccess,
  readRepositorySettings,
  SettingsError,
} from "@council/config";
import {
  type Answer,
  claimsOf,
  countFloor,
  deliberate,
  type Floor,
  SETTINGS_FILE,
  type SeatName,
  seatsOf,
} from "@council/rules";
import { print, printJson } from "../terminal.ts";
import { redactorFor } from "../workplace.ts";
import { reviewEnvironment } from "./environment.ts";
import { askLocally, localHooks } from "./local-seat.ts";
import { showProgress } from "./progress.ts";
import { EXIT_CODES, type LocalResult, reportLines } from "./report.ts";

async function openBranch(
  environment: Environment,
  typedBase: string | undefined,
): Promise<{ repository: LocalRepository; base: string; baseTip: string; head: string }> {
  const gitEnvironment = childEnvironment(environment, ["HOME", "XDG_CONFIG_HOME"]);
  const repository = await openLocalRepository({ dir: process.cwd(), environment: gitEnvironment });
  const base = typedBase ?? (await repository.defaultBase());
  if (base === null)
    throw new SettingsError("Cannot tell which branch this one is meant for. Name it: council review BASE");
  const [baseTip, head] = await Promise.all([repository.resolve(base), repository.resolve("HEAD")]);
  if (baseTip === null) throw new SettingsError(`"${base}" is not a branch or commit here. Name another, or fetch it.`);
  if (head === null) throw new SettingsError("This checkout has no commit yet.");
  return { repository, base, baseTip, head };
}

/** With no forge, each seat is an identity of its own, and nobody else votes. */
function floorOf(
  council: { standing: SeatName[]; tieBreak: SeatName | null; quorum: number },
  answers: Map<SeatName, Answer>,
): Floor {
  const voice = (seat: SeatName): Floor["standing"][number] => ({
    seat,
    is: answers.get(seat)?.vote ?? "unanswered",
    account: { id: seatsOf(council).indexOf(seat) },
  });
  const { standing, tieBreak, quorum } = council;
  return {
    standing: standing.map(voice),
    tieBreak: tieBreak === null ? null : voice(tieBreak),
    others: [],
    objectionStands: false,
    quorum,
  };
}

export async function reviewBranch(typedBase: string | undefined, { json = false }: { json?: boolean }): Promise<void> {
  const progress = showProgress(process.stderr);
  const environment = await reviewEnvironment(process.cwd(), progress.say);
  const { bench, caps } = gather({
    bench: () => readBench(environment),
    caps: () => readCaps(environment),
    spelling: () => checkSpelling(environment),
  });
  const { repository, base, baseTip, head } = await openBranch(environment, typedBase);
  const baseTree = repository.tree(baseTip);
  const settings = await readRepositorySettings(await baseTree.read(SETTINGS_FILE), bench);
  const sitting = bench.enabled.filter(({ name }) => seatsOf(settings).includes(name));
  const seats = gatherList(sitting.map((seat) => () => readModelAccess(environment, seat)));

  const [result, description, uncommitted] = await Promise.all([
    repository.change({ head, baseTip, ignored: settings.ignoredPaths }),
    repository.describe(baseTip, head),
    repository.hasUncommitted(),
  ]);
  if (uncommitted) progress.say("Only commits are reviewed, and there are uncommitted changes.");
  if (result.is === "too-large") throw new SettingsError(result.why);
  const { change } = result;
  if (change.files.length === 0)
    throw new SettingsError(`There is nothing to review: HEAD changes nothing against ${base}.`);
  progress.say(
    `Reviewing ${change.files.length} changed ${change.files.length === 1 ? "file" : "files"} against ${base}.`,
  );

  // A CLI runs in a process group of its own, which neither Ctrl-C nor this process's exit reaches.
  const interrupted = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => interrupted.abort(new Error("Interrupted.")));
  const hooks = localHooks(
    Math.min(caps.dailyUsd, caps.monthlyUsd),
    interrupted.signal,
    redactorFor(environment, sitting).redact,
  );
  const request = {
    ...description,
    issue: null,
    checks: [],
    instructions: settings.instructions,
    change,
    headTree: repository.tree(head),
    baseTree,
    earlier: null,
  };
  const answers = new Map<SeatName, Answer>();
  let outcome = deliberate(floorOf(settings, answers));
  while (outcome.is === "ask") {
    const asked = outcome.seats;
    const claims = claimsOf([...answers.values()]);
    await Promise.all(
      seats
        .filter(({ seat }) => asked.includes(seat.name))
        .map(async (each) => {
          const { name } = each.seat;
          progress.start(name);
          try {
            const onRetry = (why: string): void => progress.say(`${name}: trying again (${why})`);
            answers.set(name, await askLocally(each, { ...request, claims }, hooks, onRetry));
          } catch (error) {
            interrupted.abort(error);
          }
          progress.end(name, answers.get(name)?.vote ?? "stopped");
        }),
    );
    interrupted.signal.throwIfAborted();
    outcome = deliberate(floorOf(settings, answers));
  }

  const report: LocalResult = {
    outcome: outcome.is === "person-objects" ? "object" : outcome.is,
    ...countFloor(floorOf(settings, answers)),
    quorum: settings.quorum,
    base,
    head,
    seats: seats.flatMap(({ seat: { name, model } }) => {
      const answer = answers.get(name);
      return answer === undefined ? [] : [{ seat: name, model, tieBreak: name === settings.tieBreak, ...answer }];
    }),
  };
  if (json) printJson(report);
  else print(reportLines(report));
  process.exitCode = EXIT_CODES[report.outcome];
}
