import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { startGitea, startRedis } from "@council/testkit";
import { execa } from "execa";
import { z } from "zod";
import { breachesOf, outcomeOf } from "./check.ts";
import { FAULTS, type Fault } from "./faults.ts";
import { type RunResult, runChaos } from "./run.ts";
import { SCRIPTS } from "./scripts.ts";

const USAGE = `Usage: npm run chaos -- --seed N [--pulls 100]   (at least ${SCRIPTS.length} pull requests, one of each kind)`;
/** For the run itself, should it hang. */
const DEADLINE_MS_PER_PULL = 60_000;

const options = z.object({
  seed: z.coerce.number().int(),
  pulls: z.coerce.number().int().min(SCRIPTS.length).default(100),
});

function fail(error: unknown): never {
  console.error(error);
  process.exit(2);
}

function readOptions(): z.infer<typeof options> {
  try {
    return options.parse(parseArgs({ options: { seed: { type: "string" }, pulls: { type: "string" } } }).values);
  } catch {
    return fail(USAGE);
  }
}

async function build(folder: string): Promise<string> {
  if (process.env.COUNCIL_DIST) return resolve(process.env.COUNCIL_DIST);
  await execa(process.execPath, ["tools/build.mjs", join(folder, "dist")]);
  return join(folder, "dist");
}

function printCounts(title: string, kinds: readonly string[], found: string[]): void {
  console.log(`\n${title}`);
  for (const kind of kinds) console.log(`${String(found.filter((each) => each === kind).length).padStart(6)}  ${kind}`);
}

/** The service's logs and the run's faults, in one order of time. */
async function saveEvidence(folder: string, { recorded, fleet }: RunResult, faults: object[]): Promise<void> {
  const logs = fleet.flatMap(({ lives }) => lives.flatMap(({ pid, log }) => log.map((line) => ({ ...line, pid }))));
  const timeOf = (line: object): number => new Date(Reflect.get(line, "time")).getTime();
  const lines = [...logs, ...faults].sort((one, other) => timeOf(one) - timeOf(other));
  await writeFile(join(folder, "log.jsonl"), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const records = recorded.map(({ played, record }) => ({ pull: played.pull.name, script: played.script, record }));
  await writeFile(join(folder, "records.json"), JSON.stringify(records, null, 2));
}

const { seed, pulls } = readOptions();
const began = Date.now();
setTimeout(fail, pulls * DEADLINE_MS_PER_PULL, "The run is stuck.").unref();
const folder = resolve(".cache", "chaos", `seed-${seed}`);
await mkdir(folder, { recursive: true });
console.log(
  `Seed ${seed}: ${pulls} pull requests through Gitea, Redis and five service processes, with scripted models.`,
);

const [dist, gitea, redis] = await Promise.all([build(folder), startGitea(), startRedis()]);
const faults: { time: string; fault: Fault }[] = [];
const injected = (fault: Fault): void => void faults.push({ time: new Date().toISOString(), fault });
const result = await runChaos({ seed, pulls, dist, gitea, redis, injected, fail });
await Promise.all([gitea.stop(), redis.stop(), saveEvidence(folder, result, faults)]);

const met = faults.map(({ fault }) => fault);
const outcomes = result.recorded.map(({ record }) => outcomeOf(record));
printCounts("Faults injected", FAULTS, met);
printCounts("Outcomes on the forge", [...new Set(outcomes)].sort(), outcomes);

const lives = result.fleet.flatMap((member) => member.lives);
const crashes = (await Promise.all(lives.map(({ ended }) => ended))).filter(({ code }) => code);
const failures = [
  ...result.recorded.flatMap(({ played: { pull, script }, record }) =>
    breachesOf(script, record).map(
      ({ promise, detail }) => `BREACH ${pull.name} (${script.name}), ${promise}: ${detail}`,
    ),
  ),
  ...(result.cameToRest ? [] : ["NO REST: the service never stopped writing to the forge"]),
  ...crashes.map(({ code, stderr }) => `CRASH with exit code ${code}: ${stderr}`),
  ...FAULTS.filter((fault) => !met.includes(fault)).map((fault) => `NEVER HAPPENED: ${fault}`),
];
const seconds = Math.round((Date.now() - began) / 1000);
console.log(["", ...failures].join("\n"));
console.log(
  `Seed ${seed} ${failures.length > 0 ? "FAILED" : "passed"} in ${seconds} s, with ${result.modelCalls} model calls.`,
);
console.log(`The logs and the forge's record are in ${folder}`);
process.exit(failures.length > 0 ? 1 : 0);
