import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { afterThisProcess, SYSTEM_PATH } from "./programs-lifetime.ts";

export interface CouncilPlan {
  /** The folder of the built product. */
  dist: string;
  /** Its home and working directory. */
  folder: string;
  /** With a path and the home, this is its whole environment. */
  settings: Record<string, string>;
}

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface CouncilProcess {
  pid: number;
  /** The lines that `serve` has logged so far. */
  log: Record<string, unknown>[];
  /** Resolves with the address that it listens on, and rejects if it ends first. */
  ready: Promise<string | null>;
  ended: Promise<Ended>;
  signal(signal: NodeJS.Signals): void;
  stop(signal?: NodeJS.Signals): Promise<Ended>;
}

/** Starts the built `council`. It does not outlive this process. */
export function startCouncil({ dist, folder, settings }: CouncilPlan, args: string[]): CouncilProcess {
  const env = { PATH: `${dirname(process.execPath)}:${SYSTEM_PATH}`, HOME: folder, ...settings };
  const child = spawn(process.execPath, [join(dist, "council.js"), ...args], {
    cwd: folder,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const cancel = afterThisProcess('kill -s KILL "$1"', String(child.pid));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  const ended = once(child, "close").then(([code]): Ended => {
    cancel();
    return { code, ...output };
  });
  const log: CouncilProcess["log"] = [];
  const ready = new Promise<string | null>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      if (!line.startsWith('{"level"') || !line.endsWith("}")) return;
      const entry = JSON.parse(line);
      log.push(entry);
      if (entry.msg === "ready") resolve(entry.address);
    });
    void ended.then(({ code, stderr }) =>
      reject(new Error(`council ended with ${code} before it was ready:\n${stderr}`)),
    );
  });
  // Only `serve` is ever ready.
  ready.catch(() => {});
  return {
    pid: child.pid as number,
    log,
    ready,
    ended,
    signal: (signal) => void child.kill(signal),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
}
