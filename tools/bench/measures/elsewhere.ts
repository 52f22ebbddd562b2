import { SMALL } from "../changes.ts";
import { duel } from "../duel.ts";
import { memoryOf } from "../machine.ts";
import type { Bench } from "../measure.ts";
import type { StagePlan } from "../stage.ts";

async function bothSpans(bench: Bench, name: string, plan: StagePlan): Promise<void> {
  const stage = await bench.stage(plan);
  const service = await stage.serve();
  const common = { size: SMALL, rounds: bench.size(3, 1) };
  await duel(bench, stage, { measure: `${name}: opened → both reviews visible`, span: "open", ...common });
  await duel(bench, stage, { measure: `${name}: last check green → merged`, span: "merge", ...common });
  bench.row({ measure: `${name}: peak memory`, unit: "MB", council: memoryOf(service, "VmHWM") });
}

export function github(bench: Bench): Promise<void> {
  return bothSpans(bench, "GitHub stand-in", { forge: "github" });
}

export function embedded(bench: Bench): Promise<void> {
  return bothSpans(bench, "Embedded store", { store: "embedded" });
}
