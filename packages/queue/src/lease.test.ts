import { expect, onTestFinished, test, vi } from "vitest";
import { startLease } from "./lease.ts";

const LOCK_MS = 8_000;

test("a yes that reached a frozen process after its lock ran out does not let it write", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const extendLock = vi.fn(async () => false);
  extendLock.mockImplementationOnce(async () => {
    vi.advanceTimersByTime(LOCK_MS + 1);
    return true;
  });
  const lease = startLease(extendLock, LOCK_MS);
  onTestFinished(lease.end);

  await expect(lease.assertHeld()).rejects.toThrow("lost the job's lock");
});
