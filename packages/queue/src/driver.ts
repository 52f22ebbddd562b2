import type { BackendFactory, ConnectionOptions, Queue, RedisQueueBackend } from "bullmq";
import type { Store } from "./backend.ts";

export interface Delays {
  /** How many of the delayed jobs are a scheduler's next run. */
  scheduled: number;
  /** When the first of the others is due. */
  firstDueAt: number | null;
}

/** All that differs between Redis and the embedded store. */
export interface Driver {
  /** Takes lifetimes in whole milliseconds. */
  store: Store;
  factory: BackendFactory<RedisQueueBackend, ConnectionOptions>;
  queueConnection: ConnectionOptions;
  workerConnection(): ConnectionOptions;
  /** Runs a call, or throws `StoreUnreachableError` within a second. */
  call<T>(work: () => Promise<T>): Promise<T>;
  ping(): Promise<unknown>;
  /** BullMQ has no getter for when a job that was put back is due. */
  delays(queue: Queue): Promise<Delays>;
  /** For trouble that no caller is waiting on. */
  report(error: Error): void;
  close(): Promise<void>;
}
