import { MEDIUM, SMALL } from "../changes.ts";
import { duel } from "../duel.ts";
import type { Bench } from "../measure.ts";

export async function open(bench: Bench): Promise<void> {
  const stage = await bench.stage();
  await stage.serve();
  for (const size of [SMALL, MEDIUM]) {
    await duel(bench, stage, {
      measure: `Opened → both reviews visible, ${size.name}`,
      span: "open",
      size,
      rounds: bench.size(7, 1),
      target: { of: "ratio", is: "≤", limit: 2.2 },
    });
  }
}
