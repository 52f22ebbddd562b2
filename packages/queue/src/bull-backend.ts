import type { Backend } from "./backend.ts";
import { createClient } from "./client.ts";
import { CALL_DEADLINE_MS, waitAtMost } from "./deadline.ts";
import type { Driver } from "./driver.ts";
import { concurrencyOrder, scheduleOrder, startStandingOrders } from "./standing-orders.ts";
import { type QueueWorker, startWorker } from "./worker.ts";

/** Outlasts any pause of a healthy process, and still has a killed worker's job running again within 15 s. */
const LOCK_MS = 8000;

export function createBackend(driver: Driver, lockMs: number = LOCK_MS): Backend {
  const client = createClient(driver);
  const orders = startStandingOrders(driver);
  const workers: QueueWorker[] = [];
  let draining = false;
  let closed: Promise<void> | undefined;

  async function drain(graceMs: number): Promise<void> {
    draining = true;
    orders.stop();
    await Promise.all(workers.map((worker) => worker.drain(graceMs)));
    workers.length = 0;
  }

  return {
    store: client.store,
    add: client.add,
    counts: client.counts,
    reachable: client.reachable,
    bullQueue: client.bullQueue,
    async work(queue, run, { concurrency, globalConcurrency }): Promise<void> {
      await orders.keep(concurrencyOrder(client.bullQueue(queue), globalConcurrency));
      if (draining) return;
      const worker = startWorker(driver, client, { queue, run, concurrency, lockMs });
      workers.push(worker);
      // While Redis is down the worker counts as started: it connects by itself.
      await waitAtMost(CALL_DEADLINE_MS, driver.call(worker.ready));
    },
    schedule: (queue, name, everyMs, data) => orders.keep(scheduleOrder(client, { queue, name, everyMs, data })),
    drain,
    close(): Promise<void> {
      closed ??= drain(0).then(client.close);
      return closed;
    },
  };
}
