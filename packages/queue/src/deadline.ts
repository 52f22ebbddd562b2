/** A webhook must get its 503 within a second, and the answer itself needs some of that. */
export const CALL_DEADLINE_MS = 850;

/** Settles like `work`, or like `late` once `ms` have passed. */
export async function within<T>(ms: number, work: Promise<T>, late: () => T): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<"late">((resolve) => {
    // After a busy spell timers fire before sockets are read; the extra turn lets an answer that has arrived win.
    timer = setTimeout(() => setImmediate(resolve, "late"), ms);
  });
  try {
    const first = await Promise.race([work.then((value) => ({ value })), expiry]);
    return first === "late" ? late() : first.value;
  } finally {
    clearTimeout(timer);
  }
}

/** Waits until `work` has ended either way, but no longer than `ms`. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  await within<unknown>(ms, Promise.allSettled([work]), () => undefined);
}
