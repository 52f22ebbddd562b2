import { codeLines, SMALL, type Sources } from "../changes.ts";
import { type Branch, pushBranches, repoWithBranches } from "../checkout.ts";
import { commandMs, reviewMs } from "../command.ts";
import { memoryOf } from "../machine.ts";
import type { Bench } from "../measure.ts";
import { figure } from "../report.ts";
import { mergeRound, openRound } from "../rounds.ts";
import { range, turnAbout } from "../sampling.ts";

const FOLDERS = 50;
/** A prime, so that the commits wander over the whole tree. */
const STRIDE = 7_919;

function historyOf(files: number, commits: number): Sources[] {
  const source = (file: number, version: number): [string, string] => [
    `lib/area-${file % FOLDERS}/unit-${Math.floor(file / FOLDERS) % FOLDERS}/file-${file}.ts`,
    codeLines(`${file}.${version}`, 5),
  ];
  return [
    Object.fromEntries(range(files).map((file) => source(file, 0))),
    ...range(commits - 1, 1).map((commit) => Object.fromEntries([source((commit * STRIDE) % files, commit)])),
  ];
}

export async function largeRepository(bench: Bench): Promise<void> {
  const [files, commits, rounds] = bench.size([50_000, 10_000, 3], [2_000, 200, 1]);
  const stage = await bench.stage();
  const { world } = stage;
  const service = await stage.serve();
  const small = await repoWithBranches(world, SMALL, rounds + 2);
  const sizes = small.map(() => SMALL);
  const checkout = await pushBranches(world, await world.createRepo(), sizes, historyOf(files, commits));
  const [warmUp] = await repoWithBranches(world, SMALL, 1);
  await openRound(stage, "council", warmUp as Branch);

  const open = (branches: Branch[], index: number): ReturnType<typeof openRound> =>
    openRound(stage, "council", branches[index] as Branch);
  const row = (measure: string, council: number, bare?: number): void =>
    bench.row({ measure, unit: "ms", council, bare });

  const [first, firstSmall] = [await open(checkout.branches, 0), await open(small, 0)];
  const name = `${figure(files)} files and ${figure(commits)} commits`;
  row(`A repository of ${name} against a small one: the first review, one round`, first.ms, firstSmall.ms);
  bench.timeline(`The first review in a repository of ${name}:\n\n${first.timeline}`);
  const later = await turnAbout(rounds, {
    large: async (round) => (await open(checkout.branches, round + 1)).ms,
    small: async (round) => (await open(small, round + 1)).ms,
  });
  row("… later reviews", later.large, later.small);
  const explain = ({ pull }: typeof first): Promise<number> =>
    commandMs(stage, rounds, ["explain", `${pull.repo.name}#${pull.number}`]);
  row("… `council explain`", await explain(first), await explain(firstSmall));
  const merge = async ({ pull }: typeof first): Promise<number> => (await mergeRound(stage, "council", pull)).ms;
  row("… last check green → merged, one round", await merge(first), await merge(firstSmall));
  await stage.settle();
  row("… `council review`", await reviewMs(stage, rounds, checkout, first.pull.branch));
  bench.row({ measure: "… peak memory", unit: "MB", council: memoryOf(service, "VmHWM") });
}
