import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { startGitea, type TestGitea } from "@council/testkit";
import { Argument, Command } from "commander";
import { execa } from "execa";
import { describeMachine, untilMachineIsQuiet } from "./machine.ts";
import type { Bench, Measure } from "./measure.ts";
import { board } from "./measures/board.ts";
import { burst } from "./measures/burst.ts";
import { commands } from "./measures/commands.ts";
import { doctor } from "./measures/doctor.ts";
import { embedded, github } from "./measures/elsewhere.ts";
import { largeRepository } from "./measures/large-repository.ts";
import { memory } from "./measures/memory.ts";
import { merge } from "./measures/merge.ts";
import { open } from "./measures/open.ts";
import { scale } from "./measures/scale.ts";
import { seats } from "./measures/seats.ts";
import { start } from "./measures/start.ts";
import { sweep } from "./measures/sweep.ts";
import { tokens } from "./measures/tokens.ts";
import { webhook } from "./measures/webhook.ts";
import { workers } from "./measures/workers.ts";
import { type Row, resultTable } from "./report.ts";
import { openStage, type Stage, type Venue } from "./stage.ts";

const MEASURES: Record<string, Measure> = {
  ...{ open, merge, seats, burst, scale, workers, webhook, sweep, memory, start },
  ...{ github, embedded, commands, doctor, board, "large-repository": largeRepository, tokens },
};

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BUILD_DEADLINE_MS = 120_000;
const COMPLAINTS_SHOWN = 5;
/** As docs/gitea.md advises. Gitea otherwise gathers deliveries for 100 ms. */
const UNBATCHED = { "queue.webhook_sender": { TYPE: "channel", BATCH_LENGTH: "1" } };

const METHOD = `Unless a row says otherwise: a real Gitea and Redis on loopback, all roles in one process, two seats, \
scripted models that answer at once, and the median after a warm-up. The bare script starts as soon as the forge has \
answered the call that opens the pull request or turns it green. Where a row says "against", that is the Bare column.`;

interface Flags {
  quick?: boolean;
  timeline?: boolean;
  unbatched?: boolean;
  cpuProf?: string;
}

interface Findings {
  rows: Row[];
  notes: string[];
  faults: string[];
}

async function builtProduct(): Promise<string> {
  if (process.env.COUNCIL_DIST) return resolve(process.env.COUNCIL_DIST);
  const dist = join(ROOT, ".cache/dist-bench");
  await execa(process.execPath, [join(ROOT, "tools/build.mjs"), dist], { timeout: BUILD_DEADLINE_MS });
  return dist;
}

async function profileSettings(folder: string | undefined, name: string): Promise<Record<string, string>> {
  if (folder === undefined) return {};
  const into = resolve(folder, name);
  await mkdir(into, { recursive: true });
  return { NODE_OPTIONS: `--import=${new URL("profiler.mjs", import.meta.url)}`, PROFILE_FOLDER: into };
}

async function runMeasure(name: string, venue: Venue, flags: Flags, { rows, notes, faults }: Findings): Promise<void> {
  const stages: Stage[] = [];
  const bench: Bench = {
    size: (full, quick) => (flags.quick ? quick : full),
    row: (row): void => void rows.push(row),
    note: (text): void => void notes.push(text),
    timeline: (text): void => void (flags.timeline && notes.push(text)),
    async stage(plan = {}): Promise<Stage> {
      const stage = await openStage(venue, plan);
      stages.push(stage);
      return stage;
    },
  };
  const fail = (error: Error): void => {
    const complaints = stages.flatMap((stage) => stage.complaints()).slice(-COMPLAINTS_SHOWN);
    faults.push(`**\`${name}\` did not work.**\n\n\`\`\`\n${[error.stack, ...complaints].join("\n")}\n\`\`\``);
  };
  await MEASURES[name]?.(bench).catch(fail);
  await Promise.all(stages.map((stage) => stage.stop().catch(fail)));
}

async function run(names: string[], flags: Flags): Promise<void> {
  const machine = describeMachine();
  const findings: Findings = { rows: [], notes: [], faults: [] };
  const waits = { quiet: 0, busy: 0 };
  let gitea: Promise<TestGitea> | undefined;
  const shared = {
    dist: await builtProduct(),
    gitea: (): Promise<TestGitea> =>
      (gitea ??= startGitea({ timed: true, sections: flags.unbatched ? UNBATCHED : {} })),
    untilQuiet: (): Promise<void> => untilMachineIsQuiet().then((state) => void waits[state]++),
  };
  for (const name of names.length > 0 ? names : Object.keys(MEASURES)) {
    const began = performance.now();
    process.stderr.write(`${name} … `);
    await runMeasure(name, { ...shared, serveSettings: await profileSettings(flags.cpuProf, name) }, flags, findings);
    process.stderr.write(`${Math.round((performance.now() - began) / 1000)} s\n`);
  }
  await (await gitea?.catch(() => undefined))?.stop();

  const { rows, notes, faults } = findings;
  const cautions = [
    flags.quick && "These are the small sizes of `--quick`.",
    flags.unbatched && "Gitea sent each webhook at once.",
    flags.cpuProf !== undefined && "The profiler slowed the service.",
    waits.busy > 0 && `The machine stayed busy through ${waits.busy} of ${waits.busy + waits.quiet} waits for quiet.`,
  ].filter(Boolean);
  console.log([[`${machine}.`, ...cautions].join(" "), METHOD, resultTable(rows), ...notes, ...faults].join("\n\n"));
  process.exitCode = faults.length > 0 ? 1 : 0;
}

await new Command("npm run bench --")
  .description("Times the built council against a bare script. It fails when something did not work, never for a time.")
  .addArgument(new Argument("[measures...]", "all, when none is named").choices(Object.keys(MEASURES)))
  .option("--quick", "small sizes, to see that the measures work")
  .option("--timeline", "print the forge and model calls of one round")
  .option("--unbatched", "have Gitea send each webhook at once")
  .option("--cpu-prof <folder>", "write a CPU profile of each `serve` there")
  .addHelpText("after", "\nCOUNCIL_DIST names a build to use in place of a fresh one.")
  .action(run)
  .parseAsync();
