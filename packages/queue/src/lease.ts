import { asError } from "./errors.ts";

/** Three renewals in a row may fail before the lock runs out. */
const RENEWALS_PER_LOCK = 4;

/** A running job's hold on its lock. */
export interface Lease {
  signal: AbortSignal;
  assertHeld(): Promise<void>;
  abort(reason: Error): void;
  end(): void;
}

/** BullMQ's own renewal neither aborts a job whose lock is gone, nor notices a store that has stopped answering. */
export function startLease(extendLock: () => Promise<boolean>, lockMs: number): Lease {
  const controller = new AbortController();
  let renewedAt = performance.now();

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    if (await extendLock()) renewedAt = askedAt;
    else controller.abort(new Error("This worker has lost the job's lock."));
  }

  const timer = setInterval(() => {
    renew().catch((error: unknown) => {
      if (performance.now() - renewedAt >= lockMs) controller.abort(asError(error));
    });
  }, lockMs / RENEWALS_PER_LOCK);

  return {
    signal: controller.signal,
    async assertHeld(): Promise<void> {
      controller.signal.throwIfAborted();
      // A process that was frozen while it asked wakes to a yes that is no longer true, so an old answer is asked again.
      do {
        // A lock that cannot be confirmed counts as lost, so that the job is handed back and not blamed.
        await renew().catch((error: unknown) => controller.abort(asError(error)));
        controller.signal.throwIfAborted();
      } while (performance.now() - renewedAt > lockMs / 2);
    },
    abort: (reason) => controller.abort(reason),
    end: () => clearInterval(timer),
  };
}
