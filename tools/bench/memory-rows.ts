import type { Burst } from "./crowd.ts";
import type { Bench } from "./measure.ts";
import { figure, type Target } from "./report.ts";
import { median, range } from "./sampling.ts";

export const ORDINARY_MEMORY: Target = { of: "value", is: "≤", limit: 180 };

/** The heap finds its working size in the first quarter. A tenth more than that is within the collector's swing. */
const FLAT: Target = { of: "ratio", is: "≤", limit: 1.1 };

export function memoryRows(bench: Bench, name: string, { memory, peakMemory }: Burst): void {
  const quarter = memory.length / 4;
  const course = range(4).map((index) => median(memory.slice(index * quarter, Math.ceil((index + 1) * quarter))));
  const [, second, , last = Number.NaN] = course;
  bench.row({ measure: "… peak memory", unit: "MB", council: peakMemory, target: ORDINARY_MEMORY });
  bench.row({
    measure: "… memory in its last quarter against its second",
    unit: "MB",
    council: last,
    bare: second,
    target: FLAT,
  });
  bench.note(`Resident memory in each quarter of ${name}: ${course.map(figure).join(", ")} MB.`);
}
