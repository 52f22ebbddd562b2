import pLimit from "p-limit";
import { commandMs } from "../command.ts";
import type { Bench } from "../measure.ts";
import { range } from "../sampling.ts";

export async function doctor(bench: Bench): Promise<void> {
  for (const [forge, name] of [
    ["gitea", "Gitea"],
    ["github", "the GitHub stand-in"],
  ] as const) {
    const stage = await bench.stage({ forge });
    await stage.serve();
    let repos = 0;
    for (const more of [1, bench.size(19, 2)]) {
      await pLimit(4).map(range(more), () => stage.world.createRepo());
      repos += more;
      await stage.settle();
      const measure = `\`council doctor\` on ${name}, ${repos} ${repos === 1 ? "repository" : "repositories"}`;
      bench.row({ measure, unit: "ms", council: await commandMs(stage, bench.size(3, 1), ["doctor"]) });
    }
  }
}
