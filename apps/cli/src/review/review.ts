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
import { SETTINGS_FILE, seatsOf } from "@council/rules";
import { counted } from "@council/wording";
import { redactorFor } from "../secrets.ts";
import { print, printJson } from "../terminal.ts";
import { reviewEnvironment } from "./environment.ts";
import { showProgress } from "./progress.ts";
import { EXIT_CODES, type LocalResult, reportLines } from "./report.ts";
import { sit } from "./sitting.ts";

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
  progress.say(`Reviewing ${counted(change.files.length, "changed file")} against ${base}.`);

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
  const { redact } = redactorFor(environment, sitting);
  const { outcome, tally, answers } = await sit({ council: settings, seats, request, caps, redact, progress });

  const report: LocalResult = {
    outcome,
    ...tally,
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
