import pLimit from "p-limit";
import { bareMerge, bareReview } from "../bare.ts";
import { openMany, runBurst } from "../crowd.ts";
import { busyMs } from "../machine.ts";
import type { Bench } from "../measure.ts";
import { memoryRows } from "../memory-rows.ts";
import type { Pull } from "../pulls.ts";
import { figure } from "../report.ts";
import type { Stage } from "../stage.ts";
import { isMerge, routeTable } from "../traffic.ts";

/** Merges into one base cannot overlap, so the next review runs beside each merge. */
async function clearRepository(stage: Stage, pulls: Pull[]): Promise<void> {
  const [reviewing, merging] = [pLimit(1), pLimit(1)];
  await Promise.all(
    pulls.map((pull) => reviewing(() => bareReview(stage, pull)).then(() => merging(() => bareMerge(stage, pull)))),
  );
}

interface Trial {
  perSecond: number;
  /** These two are per pull request. */
  calls: number;
  spentMs: number;
}

/** Repositories do not depend on each other, so the rate with so many at once needs no more than that many. */
async function runBare(stage: Stage, repos: number, each: number): Promise<Trial> {
  const lists = await openMany(stage, { repos, each, green: true }, null);
  await stage.untilQuiet();
  const watch = stage.watch();
  const [zero, busyBefore] = [performance.now(), busyMs()];
  await Promise.all(lists.map((pulls) => clearRepository(stage, pulls)));
  const count = repos * each;
  const { ended } = await watch.nth(count, isMerge);
  const spentMs = (busyMs() - busyBefore) / count;
  return { perSecond: (1000 * count) / (ended - zero), calls: watch.calls().length / count, spentMs };
}

export async function burst(bench: Bench): Promise<void> {
  const [repos, each] = bench.size([20, 10], [3, 3]);
  const count = repos * each;
  const stage = await bench.stage();
  const council = await runBurst(stage, { repos, each });
  const trials = [];
  for (const atOnce of bench.size([2, 6, 20], [1, 3])) trials.push({ atOnce, ...(await runBare(stage, atOnce, each)) });
  const best = trials.reduce((one, other) => (other.perSecond > one.perSecond ? other : one));

  bench.row({
    measure: `A burst of ${count} pull requests over ${repos} repositories, to the merge`,
    unit: "a second",
    council: council.perSecond,
    bare: best.perSecond,
    target: { of: "ratio", is: "≥", limit: 0.7 },
  });
  const calls = council.calls.length / count;
  bench.row({ measure: "… forge calls per pull request", unit: "calls", council: calls, bare: best.calls });
  const { machine, own, children } = council.spent;
  bench.row({ measure: "… processor time per pull request", unit: "ms", council: machine, bare: best.spentMs });
  bench.row({ measure: "… of that, the council's process", unit: "ms", council: own });
  bench.row({ measure: "… and its git", unit: "ms", council: children });
  memoryRows(bench, `the burst of ${count}`, council);
  const rates = trials.map(({ atOnce, perSecond }) => `${figure(perSecond)} a second with ${atOnce}`);
  bench.note(`The bare script's rate, by repositories at once: ${rates.join(", ")}. The best counts.`);
  bench.note(`The council's forge calls in the burst:\n\n${routeTable(council.calls, count)}`);
}
