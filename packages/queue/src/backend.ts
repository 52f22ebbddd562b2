import type { Queue } from "bullmq";

/** Small values that expire, in named tables beside the queues. Each call is atomic. */
export interface Store {
  get(table: string, keys: string[]): Promise<(string | null)[]>;
  /** Every live entry of a table. Its cost grows with that table alone. */
  list(table: string): Promise<[key: string, value: string][]>;
  put(table: string, key: string, value: string, ttlMs: number): Promise<void>;
  /** Stores the value only if the key is free, and returns the value that the key then holds. */
  claim(table: string, key: string, value: string, ttlMs: number): Promise<string>;
  /** With `ifValue`, removes the entry only while it holds that value. */
  remove(table: string, key: string, ifValue?: string): Promise<void>;
  /** Adds whole numbers to counters and returns their sums. A counter's life starts with its first addition. */
  add(table: string, amounts: [key: string, amount: number][], ttlMs: number): Promise<number[]>;
}

export interface NewJob {
  /**
   * The idempotency key. While a job with this key waits, another is dropped (but lends it a better priority).
   * While one runs, exactly one more runs after it. Two never run at once, and a failed one blocks nothing.
   */
  key: string;
  /** Shown on the board. */
  name: string;
  data: unknown;
  /** 0 runs first, and is the default. */
  priority?: number;
  delayMs?: number;
}

export interface QueueCounts {
  waiting: number;
  active: number;
  delayed: number;
  failed: number;
  /** Until the first delayed job is due. A scheduler's next run is not counted, here or in `delayed`. */
  nextDueInMs: number | null;
}

/** What a short-lived command needs. Calls fail within a second when the store cannot be reached. */
export interface QueueClient {
  store: Store;
  add(queue: string, job: NewJob): Promise<void>;
  counts(queue: string): Promise<QueueCounts>;
  reachable(): Promise<boolean>;
  close(): Promise<void>;
}

export interface CommandClient extends QueueClient {
  /** Whether its calls go through a running service, which holds the embedded store. */
  throughService: boolean;
}

export interface RunningJob {
  data: unknown;
  /** Whether the job fails for good if it throws now. */
  lastAttempt: boolean;
  /** Aborted when the lock is lost or the drain runs out. The job is then handed back and uses no attempt. */
  signal: AbortSignal;
  /** Renews the lock, and throws if it is no longer this worker's. Call it right before each outside write. */
  assertHeld(): Promise<void>;
}

/** `againInMs` puts the job back without using an attempt. A throw is retried with back-off, five times in all. */
export type JobOutcome = { againInMs: number } | undefined;

export interface WorkOptions {
  /** Jobs at once in this worker. */
  concurrency: number;
  /** Jobs at once across all workers. */
  globalConcurrency?: number;
}

export interface Backend extends QueueClient {
  /** Resolves once the worker has started. */
  work(queue: string, run: (job: RunningJob) => Promise<JobOutcome>, options: WorkOptions): Promise<void>;
  /** Adds a job now and on every period. The schedule comes back by itself after the store is emptied. */
  schedule(queue: string, name: string, everyMs: number, data: unknown): Promise<void>;
  /** BullMQ's own object, for Bull Board. */
  bullQueue(queue: string): Queue;
  /** Takes no more jobs, lets running ones go on for `graceMs`, then aborts them and hands them back. */
  drain(graceMs: number): Promise<void>;
}

export interface BackendOptions {
  /** Null for the embedded store. */
  redisUrl: string | null;
  /** The embedded store lives under it. Null keeps it in memory. */
  dataDir: string | null;
  /** Told of trouble that no caller is waiting on, such as a lost connection. */
  onError(error: Error): void;
}
