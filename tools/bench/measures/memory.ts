import { HUGE, MEDIUM, SMALL } from "../changes.ts";
import { pushBranches } from "../checkout.ts";
import { memoryOf } from "../machine.ts";
import type { Bench } from "../measure.ts";
import { ORDINARY_MEMORY } from "../memory-rows.ts";
import { mergeRound, openRound } from "../rounds.ts";
import { range } from "../sampling.ts";

export async function memory(bench: Bench): Promise<void> {
  const stage = await bench.stage();
  const service = await stage.serve();
  bench.row({ measure: "Peak memory when ready", unit: "MB", council: memoryOf(service, "VmHWM") });

  const ordinary = range(bench.size(3, 1)).flatMap(() => [SMALL, MEDIUM]);
  const { branches } = await pushBranches(stage.world, await stage.world.createRepo(), [...ordinary, HUGE]);
  for (const branch of branches.slice(0, -1)) {
    await mergeRound(stage, "council", (await openRound(stage, "council", branch)).pull);
  }
  bench.row({
    measure: `Peak memory after ${ordinary.length} changes of 3 and 20 files`,
    unit: "MB",
    council: memoryOf(service, "VmHWM"),
    target: ORDINARY_MEMORY,
  });

  for (const branch of branches.slice(-1)) {
    const { ms } = await openRound(stage, "council", branch);
    bench.row({
      measure: `Peak memory after ${HUGE.name}`,
      unit: "MB",
      council: memoryOf(service, "VmHWM"),
      target: { of: "value", is: "≤", limit: 400 },
    });
    bench.row({ measure: "… opened → both reviews visible, one round", unit: "ms", council: ms });
  }
}
