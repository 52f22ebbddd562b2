import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { VERDICT_QUEUE } from "@council/records";
import { execaNode } from "execa";
import { assertQueued, gatherCrowd } from "../crowd.ts";
import type { Delivery } from "../inbox.ts";
import type { Bench } from "../measure.ts";
import { figure } from "../report.ts";
import { percentile } from "../sampling.ts";
import type { Order, Sent } from "../sender.ts";
import type { Stage } from "../stage.ts";
import type { Call } from "../tap.ts";

const PER_SECOND = 200;
const SENDER = fileURLToPath(new URL("../sender.ts", import.meta.url));

interface Flood {
  stage: Stage;
  count: number;
}

async function p99(url: string, deliveries: Delivery[]): Promise<number> {
  const order: Order = { url, perSecond: PER_SECOND, deliveries };
  const sent: Sent[] = JSON.parse((await execaNode(SENDER, { input: JSON.stringify(order), ipc: false })).stdout);
  assertQueued(sent.map(({ status }) => status));
  const times = sent.map(({ ms }) => ms);
  return percentile(times, 0.99);
}

/** Each delivery is about a pull request of its own, so that none can hide the loss of another. */
async function flood(bench: Bench, processes: string[][], name: string): Promise<Flood> {
  const stage = await bench.stage({ forge: "github" });
  for (const [index, roles] of processes.entries()) await stage.serve(roles, index > 0 ? { TIME_PORT: "0" } : {});
  const { openings } = await gatherCrowd(stage, { repos: 4, each: bench.size(250, 15) });
  const passOn = stage.inbox.onDelivery;
  stage.inbox.onDelivery = (): void => {};
  const bare = await p99(stage.inbox.url, openings);
  stage.inbox.onDelivery = passOn;
  const size = `${figure(openings.length)} of ${figure((openings[0]?.body.length ?? 0) / 1000)} kB`;
  bench.row({
    measure: `Webhook answer, p99 of ${size} at ${PER_SECOND} a second, ${name}`,
    unit: "ms",
    council: await p99(`${stage.world.url}/webhook`, openings),
    bare,
    target: { of: "value", is: "≤", limit: 25 },
  });
  return { stage, count: openings.length };
}

async function untilEachIsRead({ stage, count }: Flood): Promise<void> {
  const read = new Set<string>();
  const readsAnotherPull = ({ path }: Call): boolean =>
    /\/pulls\/\d+$/.test(path) && !read.has(path) && read.add(path).has(path);
  await stage.watch("start").nth(count, readsAnotherPull);
  await stage.idle();
}

export async function webhook(bench: Bench): Promise<void> {
  const alone = await flood(bench, [["producer"]], "the producer alone");
  const { waiting } = await alone.stage.withQueue((queue) => queue.counts(VERDICT_QUEUE));
  assert.equal(waiting, alone.count, `${alone.count} webhooks left ${waiting} jobs`);

  await untilEachIsRead(await flood(bench, [["producer"], ["verdict", "seats"]], "another process reviewing them"));
  await untilEachIsRead(await flood(bench, [[]], "the same process reviewing them"));
  bench.note("No webhook was lost: each left a job or, with workers, had its pull request read.");
}
