import type { Queue } from "bullmq";
import type { BullClient } from "./client.ts";
import type { Driver } from "./driver.ts";
import { asError, StoreUnreachableError } from "./errors.ts";

/** How long an emptied store may go without its schedules and limits. */
const CHECK_EVERY_MS = 1000;

/** A setting that lives in the store, and so must be put back when the store loses it. */
export interface StandingOrder {
  apply(): Promise<unknown>;
  isMissing(): Promise<boolean>;
}

export interface StandingOrders {
  /** Applies the order now, or as soon as the store can be reached, and again whenever it is missing. */
  keep(order: StandingOrder): Promise<void>;
  stop(): void;
}

export function startStandingOrders(driver: Driver): StandingOrders {
  const timers: NodeJS.Timeout[] = [];
  let stopped = false;
  return {
    async keep(order): Promise<void> {
      let applied = false;
      async function ensure(): Promise<void> {
        if (applied && !(await order.isMissing())) return;
        await order.apply();
        applied = true;
      }
      await driver.call(ensure).catch((error: unknown) => {
        if (!(error instanceof StoreUnreachableError)) throw error;
      });
      if (stopped) return;
      const check = (): void => void driver.call(ensure).catch((error: unknown) => driver.report(asError(error)));
      timers.push(setInterval(check, CHECK_EVERY_MS));
    },
    stop(): void {
      stopped = true;
      for (const timer of timers) clearInterval(timer);
    },
  };
}

export function concurrencyOrder(queue: Queue, limit: number | undefined): StandingOrder {
  // A limit left by an earlier configuration would otherwise hold for ever.
  if (limit === undefined) return { apply: () => queue.removeGlobalConcurrency(), isMissing: async () => false };
  return {
    apply: () => queue.setGlobalConcurrency(limit),
    isMissing: async () => (await queue.getGlobalConcurrency()) === null,
  };
}

export interface Schedule {
  queue: string;
  name: string;
  everyMs: number;
  data: unknown;
}

export function scheduleOrder(client: BullClient, { queue, name, everyMs, data }: Schedule): StandingOrder {
  const bullQueue = client.bullQueue(queue);
  return {
    async apply(): Promise<void> {
      const next = await bullQueue.upsertJobScheduler(name, { every: everyMs }, { name, data });
      // Only a new scheduler fires at once; one that outlived a restart keeps its old rhythm.
      if (next.delay > 0) await client.add(queue, { key: `schedule ${name}`, name, data });
    },
    isMissing: async () => !(await bullQueue.getJobScheduler(name)),
  };
}
