import { SMALL } from "../changes.ts";
import { duel } from "../duel.ts";
import type { Bench } from "../measure.ts";

export async function merge(bench: Bench): Promise<void> {
  const stage = await bench.stage();
  await stage.serve();
  await duel(bench, stage, {
    measure: "Last check green → merged",
    span: "merge",
    size: SMALL,
    rounds: bench.size(5, 1),
    target: { of: "ratio", is: "≤", limit: 1.4 },
    callsTarget: { of: "value", is: "≤", limit: 8 },
  });
}
