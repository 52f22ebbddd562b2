import { type Burst, runBurst } from "../crowd.ts";
import type { Bench } from "../measure.ts";
import { memoryRows } from "../memory-rows.ts";
import { figure } from "../report.ts";
import { routeTable } from "../traffic.ts";

export async function scale(bench: Bench): Promise<void> {
  const [repos, few, many] = bench.size([20, 10, 100], [2, 2, 20]);
  const burstOf = async (each: number): Promise<Burst> =>
    runBurst(await bench.stage({ forge: "github" }), { repos, each });
  const small = await burstOf(few);
  const large = await burstOf(many);

  const name = `burst of ${figure(repos * many)}`;
  bench.row({
    measure: `GitHub stand-in: a ${name} against one of ${repos * few}`,
    unit: "a second",
    council: large.perSecond,
    bare: small.perSecond,
    target: { of: "ratio", is: "≥", limit: 0.8 },
  });
  bench.row({
    measure: "… forge calls per pull request",
    unit: "calls",
    council: large.calls.length / (repos * many),
    bare: small.calls.length / (repos * few),
  });
  memoryRows(bench, `the ${name}`, large);
  bench.note(`The council's calls to the GitHub stand-in in the ${name}:\n\n${routeTable(large.calls, repos * many)}`);
}
