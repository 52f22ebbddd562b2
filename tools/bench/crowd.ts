// Many pull requests at once. They are opened beforehand and their webhooks held back, so that no figure includes the
// forge's time to open them.
import assert from "node:assert/strict";
import type { LabUser } from "@council/testkit";
import { waitUntil } from "@council/testkit/programs-lifetime";
import pLimit from "p-limit";
import { SMALL } from "./changes.ts";
import { repoWithBranches } from "./checkout.ts";
import { type Delivery, deliver, isOpening } from "./inbox.ts";
import { busyMs, memoryOf, type ProcessorTime, processorTimeOf } from "./machine.ts";
import { assertApproved, assertMerged, openPull, type Pull, turnGreen } from "./pulls.ts";
import { range } from "./sampling.ts";
import type { Stage } from "./stage.ts";
import type { Call } from "./tap.ts";
import { isForgeCall, isMerge } from "./traffic.ts";

const SET_UP_AT_ONCE = 4;
const DELIVERIES_AT_ONCE = 32;
const MEMORY_SAMPLE_MS = 200;

export interface CrowdPlan {
  repos: number;
  /** Pull requests in each repository. */
  each: number;
  green?: boolean;
  by?: LabUser;
}

export interface Crowd {
  pulls: Pull[];
  /** The forge's own `opened` deliveries, which the council has not had. */
  openings: Delivery[];
}

/** The pull requests of each repository. */
export function openMany(stage: Stage, plan: CrowdPlan, webhook: string | null): Promise<Pull[][]> {
  return pLimit(SET_UP_AT_ONCE).map(range(plan.repos), async () => {
    const pulls: Pull[] = [];
    for (const branch of await repoWithBranches(stage.world, SMALL, plan.each, webhook)) {
      if (plan.green) await turnGreen(branch);
      pulls.push(await openPull(stage, branch, plan.by));
    }
    return pulls;
  });
}

/** Start the service first, or its first sweep finds the crowd. Later webhooks are passed on to it as they come. */
export async function gatherCrowd(stage: Stage, plan: CrowdPlan): Promise<Crowd> {
  await stage.idle();
  const openings: Delivery[] = [];
  stage.inbox.onDelivery = (delivery): void => {
    if (isOpening(delivery)) openings.push(delivery);
  };
  const pulls = (await openMany(stage, plan, stage.inbox.url)).flat();
  await waitUntil("the forge to send its webhooks", async () => openings.length === pulls.length);
  await stage.untilQuiet();
  stage.inbox.onDelivery = (delivery): void => void deliver(`${stage.world.url}/webhook`, delivery);
  return { pulls, openings };
}

export async function release({ world }: Stage, { openings }: Crowd): Promise<void> {
  const statuses = await pLimit(DELIVERIES_AT_ONCE).map(openings, (each) => deliver(`${world.url}/webhook`, each));
  assertQueued(statuses);
}

export function assertQueued(statuses: number[]): void {
  const others = statuses.filter((status) => status !== 202);
  assert.equal(others.length, 0, `${others.length} webhooks were answered with ${[...new Set(others)]}, not 202`);
}

export interface Burst {
  perSecond: number;
  calls: Call[];
  /** The service's resident memory, at even steps. */
  memory: number[];
  peakMemory: number;
  /** Per pull request. */
  spent: ProcessorTime & { machine: number };
}

/** Starts a council, warms it up with one pull request, and has it take a green crowd to the merge. */
export async function runBurst(stage: Stage, plan: CrowdPlan): Promise<Burst> {
  const service = await stage.serve();
  const warmUp = stage.watch();
  await release(stage, await gatherCrowd(stage, { repos: 1, each: 1, green: true }));
  await warmUp.nth(1, isMerge);

  const crowd = await gatherCrowd(stage, { ...plan, green: true });
  const count = crowd.pulls.length;
  const memory: number[] = [];
  const sampler = setInterval(() => memory.push(memoryOf(service, "VmRSS")), MEMORY_SAMPLE_MS);
  const stopSampling = (): void => clearInterval(sampler);
  void service.ended.then(stopSampling);
  const watch = stage.watch();
  const before = { ...processorTimeOf(service), machine: busyMs() };
  const zero = performance.now();
  await release(stage, crowd);
  const last = await watch.nth(count, isMerge).finally(stopSampling);
  const { own, children } = processorTimeOf(service);
  const spent = {
    own: (own - before.own) / count,
    children: (children - before.children) / count,
    machine: (busyMs() - before.machine) / count,
  };

  await stage.idle();
  await pLimit(SET_UP_AT_ONCE).map(crowd.pulls, (pull) => assertMerged(pull).then(() => assertApproved(stage, pull)));
  const calls = watch.calls().filter(isForgeCall);
  const paid = watch.calls().length - calls.length;
  assert.equal(paid, count * Object.keys(stage.world.seats).length, `${count} pull requests took ${paid} model calls`);
  const perSecond = (1000 * count) / (last.ended - zero);
  return { perSecond, calls, memory, peakMemory: memoryOf(service, "VmHWM"), spent };
}
