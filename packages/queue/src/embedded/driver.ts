import { createPostgresBackend } from "bullmq";
import type { Store } from "../backend.ts";
import type { Delays, Driver } from "../driver.ts";
import { asError, StoreUnreachableError } from "../errors.ts";
import { openDatabase } from "./database.ts";
import type { Pool } from "./pool.ts";
import { createEmbeddedStore, deleteExpired } from "./store.ts";

/** PGlite has no autovacuum and no checkpointer, and each job leaves about a kilobyte of dead rows. */
const TIDY_EVERY_MS = 10 * 60_000;
const TIDY_CHECK_MS = 60_000;

const DELAYS = `
SELECT count(scheduler.queue) AS scheduled, min(process_at_ms) FILTER (WHERE scheduler.queue IS NULL) AS first_due_at
FROM job LEFT JOIN scheduler
  ON scheduler.queue = job.queue AND job.id = 'repeat:' || scheduler.scheduler_id || ':' || scheduler.next_run_ms
WHERE job.queue = $1 AND job.state = 'delayed'`;

export async function openEmbeddedDriver(folder: string | null, onError: (error: Error) => void): Promise<Driver> {
  const { database, pool } = await openDatabase(folder);
  const store = createEmbeddedStore(database, pool);
  const tidy = (): Promise<void> => tidyIfDue(store, pool).catch((error: unknown) => onError(asError(error)));
  const timer = setInterval(tidy, TIDY_CHECK_MS).unref();
  let closed = false;

  // BullMQ's classes are typed for Redis, and Bull Board asks for them so; they work alike on either backend.
  const bull = { factory: createPostgresBackend, queueConnection: pool, workerConnection: () => pool };
  return {
    ...(bull as unknown as Pick<Driver, keyof typeof bull>),
    store,
    async call<T>(work: () => Promise<T>): Promise<T> {
      if (closed) throw new StoreUnreachableError("The embedded store is closed.");
      return work();
    },
    ping: () => pool.query("SELECT 1"),
    delays: (queue) => readDelays(pool, queue.name),
    report(error): void {
      if (!closed) onError(error);
    },
    async close(): Promise<void> {
      if (closed) return;
      closed = true;
      clearInterval(timer);
      // A service that cron starts never lives to see the timer fire.
      if (folder !== null) await tidy();
      await pool.end();
    },
  };
}

async function tidyIfDue(store: Store, pool: Pool): Promise<void> {
  const [tidied] = await store.get("upkeep", ["tidied"]);
  if (tidied) return;
  await deleteExpired(pool);
  await pool.query("VACUUM");
  await pool.query("CHECKPOINT");
  await store.put("upkeep", "tidied", "true", TIDY_EVERY_MS);
}

async function readDelays(pool: Pool, queue: string): Promise<Delays> {
  const { rows } = await pool.query<{ scheduled: string; first_due_at: string | null }>(DELAYS, [queue]);
  const [row] = rows;
  return { scheduled: Number(row?.scheduled), firstDueAt: row?.first_due_at ? Number(row.first_due_at) : null };
}
