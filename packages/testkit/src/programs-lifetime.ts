import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** A cold Gitea takes four seconds on two idle cores, and many times that on busy ones. */
const START_DEADLINE_MS = 90_000;
const STOP_DEADLINE_MS = 5_000;
const POLL_MS = 20;
const LOG_TAIL_CHARACTERS = 2_000;

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";

/** A server that keeps its port and its data between a halt and the next launch. */
export interface Service {
  /** Resolves once it answers. */
  launch(): Promise<void>;
  halt(): Promise<void>;
  /** Halts it for good, and deletes its data. */
  remove(): Promise<void>;
}

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

/** A temporary folder that goes when this process does, if it was not removed before. */
export async function scratchFolder(parent: string, name: string): Promise<ScratchFolder> {
  const path = await mkdtemp(join(parent, `council-${name}-`));
  // The pause lets a server that writes here be killed first.
  const cancel = afterThisProcess('sleep 1; rm -rf "$1"', path);
  return {
    path,
    async remove(): Promise<void> {
      await rm(path, { recursive: true, force: true, maxRetries: 5 });
      cancel();
    },
  };
}

export interface ProcessPlan {
  program: string;
  args: string[];
  folder: ScratchFolder;
  /** `env` is the whole environment: nothing is inherited. */
  options: Pick<SpawnOptions, "uid" | "gid"> & { env: Record<string, string> };
  answers(): Promise<boolean>;
}

/** Runs a server as a child that neither keeps this process alive nor outlives it. */
export async function startProcess(plan: ProcessPlan): Promise<Service> {
  const log = join(plan.folder.path, "server.log");
  let running: Child | null = null;

  async function launch(): Promise<void> {
    running ??= await spawnChild(plan, log);
    const child = running;
    try {
      await waitUntil(`${plan.program} to answer`, () => {
        if (child.ended()) throw new Error(`${plan.program} ended before it answered`);
        return plan.answers();
      });
    } catch (error) {
      await halt();
      throw new Error(`${String(error)}\n${(await readFile(log, "utf8")).slice(-LOG_TAIL_CHARACTERS)}`);
    }
  }

  async function halt(): Promise<void> {
    await running?.end();
    running = null;
  }

  async function remove(): Promise<void> {
    await halt();
    await plan.folder.remove();
  }

  await launch();
  return { launch, halt, remove };
}

export async function waitUntil(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + START_DEADLINE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited ${START_DEADLINE_MS / 1000} s for ${what}`);
    await sleep(POLL_MS);
  }
}

interface Child {
  ended(): boolean;
  end(): Promise<void>;
}

async function spawnChild(plan: ProcessPlan, log: string): Promise<Child> {
  const output = openSync(log, "a");
  const child = spawn(plan.program, plan.args, {
    ...plan.options,
    cwd: plan.folder.path,
    detached: true,
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  await once(child, "spawn");
  const cancel = afterThisProcess('kill -s KILL -- "-$1"', String(child.pid));
  const exit = once(child, "exit").then(cancel);
  child.unref();
  return {
    ended: (): boolean => child.exitCode !== null || child.signalCode !== null,
    async end(): Promise<void> {
      const force = setTimeout(() => child.kill("SIGKILL"), STOP_DEADLINE_MS);
      child.ref();
      child.kill("SIGTERM");
      await exit;
      clearTimeout(force);
    },
  };
}

/**
 * Runs a shell line once this process has ended, unless cancelled first. The shell waits for a pipe to close, which
 * needs no signal handlers and works after SIGKILL too.
 */
export function afterThisProcess(script: string, argument: string): () => void {
  const watcher = spawn("/bin/sh", ["-c", `read -r _; ${script}`, "sh", argument], {
    cwd: "/",
    detached: true,
    env: { PATH: SYSTEM_PATH },
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.unref();
  (watcher.stdin as Socket).unref();
  return () => void watcher.kill("SIGKILL");
}
