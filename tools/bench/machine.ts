import { readFileSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** Longer than the 100 ms for which Gitea's queues gather a batch. */
const QUIET_WINDOW_MS = 250;
const QUIET_CORES = 0.3;
/** A machine with other work never goes quiet, and its figures are still wanted. */
const MOST_WINDOWS = 8;

export function describeMachine(): string {
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `Node ${process.version} on ${type()} ${arch()}, ${hardware}, load ${loadavg()[0]?.toFixed(1)} at the start`;
}

/** Processor time that the whole machine has spent. */
export function busyMs(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
}

/** Gitea goes on working after it has answered, and only the processors show when it is done. */
export async function untilMachineIsQuiet(): Promise<"quiet" | "busy"> {
  for (let window = 0; window < MOST_WINDOWS; window++) {
    const before = busyMs();
    await sleep(QUIET_WINDOW_MS);
    if (busyMs() - before < QUIET_CORES * QUIET_WINDOW_MS) return "quiet";
  }
  return "busy";
}

/** In MB of 10⁶ bytes, without the process's children. `VmHWM` is the peak so far. Only Linux tells. */
export function memoryOf({ pid }: { pid: number }, field: "VmHWM" | "VmRSS"): number {
  if (process.platform !== "linux") return Number.NaN;
  const kibibytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

export interface ProcessorTime {
  own: number;
  /** Of the programs that it started and that have ended. */
  children: number;
}

/** In ms so far. Only Linux tells, in ticks of 10 ms. */
export function processorTimeOf({ pid }: { pid: number }): ProcessorTime {
  const fields =
    process.platform === "linux" ? readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") : [];
  const ms = (user: number): number => 10 * (Number(fields?.[user]) + Number(fields?.[user + 1]));
  return { own: ms(11), children: ms(13) };
}
