const WINDOW_MS = 60_000;
const MESSAGES_PER_WINDOW = 10;

/** Passes each message on once a minute, since one outage raises the same error in every queue, again and again. */
export function throttleErrors(onError: (error: Error) => void, now: () => number = Date.now): (error: Error) => void {
  const told = new Set<string>();
  let windowEnd = 0;
  return (error) => {
    if (now() >= windowEnd) {
      told.clear();
      windowEnd = now() + WINDOW_MS;
    }
    if (told.has(error.message) || told.size >= MESSAGES_PER_WINDOW) return;
    told.add(error.message);
    onError(error);
  };
}
