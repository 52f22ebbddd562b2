import { setTimeout as sleep } from "node:timers/promises";
import { gatherCrowd, release } from "../crowd.ts";
import type { Bench } from "../measure.ts";
import { assertApproved } from "../pulls.ts";
import { range } from "../sampling.ts";
import type { Stage } from "../stage.ts";
import { isReview } from "../traffic.ts";

const MODEL_MS = 2_000;
const CONCURRENCY = 2;

async function reviewsPerSecond(stage: Stage, count: number): Promise<number> {
  const crowd = await gatherCrowd(stage, { repos: 1, each: count });
  const watch = stage.watch();
  const zero = performance.now();
  await release(stage, crowd);
  const { ended } = await watch.nth(count, isReview);
  await stage.idle();
  await Promise.all(crowd.pulls.map((pull) => assertApproved(stage, pull)));
  return (1000 * count) / (ended - zero);
}

/** Each worker has the same share of work, and a git cache of its own, as in a container. */
async function throughput(bench: Bench, count: number): Promise<number> {
  const stage = await bench.stage({
    forge: "github",
    seats: ["haiku"],
    seatFields: { haiku: { workerConcurrency: CONCURRENCY } },
    script: () => sleep(MODEL_MS, "approve" as const),
  });
  await Promise.all([
    stage.serve(["producer", "verdict"]),
    ...range(count).map((index) => stage.serve(["seat:haiku"], { TIME_PORT: "0", TIME_DATA_DIR: `worker-${index}` })),
  ]);
  const slots = count * CONCURRENCY;
  await reviewsPerSecond(stage, slots);
  return reviewsPerSecond(stage, slots * bench.size(6, 1));
}

export async function workers(bench: Bench): Promise<void> {
  const one = await throughput(bench, 1);
  bench.row({
    measure: `GitHub stand-in: four seat workers against one, ${CONCURRENCY} reviews of 2 s at once in each`,
    unit: "a second",
    council: await throughput(bench, 4),
    bare: one,
    target: { of: "ratio", is: "≥", limit: 3.6 },
  });
}
