// A program of its own, so that the times it takes include no wait behind the stand-ins' work.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, deliver } from "./inbox.ts";

export interface Order {
  url: string;
  perSecond: number;
  deliveries: Delivery[];
}

export interface Sent {
  status: number;
  ms: number;
}

const { url, perSecond, deliveries } = (await json(process.stdin)) as Order;
// The first call loads `fetch`, and an empty body queues nothing.
await deliver(url, { headers: {}, body: "" });
const zero = performance.now();
const answers: Promise<Sent>[] = [];
for (const [index, delivery] of deliveries.entries()) {
  // A slow answer does not hold back the next delivery.
  const early = zero + (1000 * index) / perSecond - performance.now();
  if (early > 0) await sleep(early);
  const began = performance.now();
  answers.push(deliver(url, delivery).then((status) => ({ status, ms: performance.now() - began })));
}
console.log(JSON.stringify(await Promise.all(answers)));
