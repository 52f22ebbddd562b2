import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { sweep as queueSweep } from "@council/records";
import type { ModelOutcome } from "@council/testkit/models";
import { gatherCrowd, release } from "../crowd.ts";
import type { Bench } from "../measure.ts";
import { figure, type Target } from "../report.ts";
import type { Stage } from "../stage.ts";
import type { Call } from "../tap.ts";
import { isForgeCall, routeOf, routeTable } from "../traffic.ts";

const NONE: Target = { of: "value", is: "≤", limit: 0 };
/** A forge's `updated_at` counts whole seconds, so the council looks once more at what changed as it was read. */
const SAME_SECOND_MS = 2_000;

/** Adds the job that the schedule would. */
async function sweepOnce(stage: Stage): Promise<Call[]> {
  const watch = stage.watch();
  await stage.withQueue((queue) => queueSweep(queue, null));
  await stage.idle();
  return watch.calls();
}

export async function sweep(bench: Bench): Promise<void> {
  const each = bench.size(100, 3);
  let outcome: ModelOutcome = "object";
  const stage = await bench.stage({ forge: "github", seats: ["haiku"], script: () => outcome });
  await stage.serve();
  const { author, stranger } = stage.world.users;
  const groups = [
    { repos: 3, by: author, answer: "object", state: "failure", labels: [] },
    { repos: 2, by: author, answer: "refusal", state: "pending", labels: ["needs-human"] },
    { repos: 5, by: stranger, answer: "approve", state: "pending", labels: [] },
  ] as const;
  let count = 0;
  for (const { repos, by, answer, ...wanted } of groups) {
    const crowd = await gatherCrowd(stage, { repos, each, by });
    outcome = answer;
    await release(stage, crowd);
    await stage.idle();
    for (const pull of crowd.pulls) {
      assert.deepEqual({ state: (await pull.statuses()).at(-1)?.state, labels: (await pull.view()).labels }, wanted);
    }
    count += crowd.pulls.length;
  }
  await sleep(SAME_SECOND_MS);
  await sweepOnce(stage);
  await stage.settle();

  const all = await sweepOnce(stage);
  const calls = all.filter(isForgeCall);
  assert.ok(calls.length > 0, "The sweep did not run.");
  const counted = (measure: string, { length }: Call[], target?: Target): void =>
    bench.row({ measure, unit: "calls", council: length, target });
  counted(`GitHub stand-in: an idle sweep over ${figure(count)} pull requests in 10 repositories`, calls);
  const aboutOne = calls.filter((call) => /{n}|{sha}|{git}/.test(routeOf(call)));
  counted("… calls about one pull request", aboutOne, NONE);
  const writes = calls.filter(({ method }) => method !== "GET");
  counted("… writes", writes, NONE);
  const paid = all.filter((call) => !isForgeCall(call));
  counted("… model calls", paid, NONE);
  const ms = Math.max(...calls.map(({ ended }) => ended)) - Math.min(...calls.map(({ began }) => began));
  bench.row({ measure: "… first call to last", unit: "ms", council: ms });
  const mix = "30% objected to, 20% handed over and 50% a stranger's";
  bench.note(`The idle sweep's calls, with ${mix}:\n\n${routeTable(calls, count)}`);
}
