import { HUGE, MEDIUM, SMALL } from "../changes.ts";
import { pushBranches } from "../checkout.ts";
import { commandMs, reviewMs } from "../command.ts";
import type { Bench } from "../measure.ts";
import { openRound } from "../rounds.ts";

export async function commands(bench: Bench): Promise<void> {
  const rounds = bench.size(3, 1);
  const stage = await bench.stage();
  await stage.serve();
  const sizes = [SMALL, MEDIUM, HUGE];
  const checkout = await pushBranches(stage.world, await stage.world.createRepo(), sizes);

  for (const [index, branch] of checkout.branches.entries()) {
    const { pull } = await openRound(stage, "council", branch);
    await stage.settle();
    const size = sizes[index]?.name;
    const review = await reviewMs(stage, rounds, checkout, branch.name);
    bench.row({ measure: `\`council review\`, ${size}`, unit: "ms", council: review });
    const explain = await commandMs(stage, rounds, ["explain", `${pull.repo.name}#${pull.number}`]);
    bench.row({ measure: `\`council explain\`, ${size}`, unit: "ms", council: explain });
  }
}
