import { spawn } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ModelAccess } from "@council/config";
import { NO_TOKENS } from "../cost.ts";
import type { Billed } from "../paid-call.ts";
import { SeatFault } from "../request.ts";
import { CUT_OFF, type Ending } from "../route.ts";
import { CHECK_TIMEOUT_MS } from "./http.ts";

/** The private folders of one run. `work` stays empty: both CLIs load settings and skills from where they start. */
export interface Folders {
  home: string;
  temporary: string;
  work: string;
}

export async function inPrivateFolders<Result>(use: (folders: Folders) => Promise<Result>): Promise<Result> {
  const root = await mkdtemp(join(tmpdir(), "council-seat-"));
  const folders = { home: join(root, "home"), temporary: join(root, "tmp"), work: join(root, "work") };
  try {
    await Promise.all(Object.values(folders).map((folder) => mkdir(folder)));
    return await use(folders);
  } finally {
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  }
}

export interface Launch {
  command: string[];
  input: string;
  environment: Record<string, string>;
  folders: Folders;
  signal: AbortSignal;
}

export interface Exit {
  code: number;
  stdout: string;
  /** The end of it. */
  stderr: string;
}

export type Run = ({ is: "exit" } & Exit) | { is: "failure"; billed: Billed<Ending> };

/** Far more than any reply, and than a CLI's events for all the tool results allowed. */
const MOST_OUTPUT_BYTES = 8_000_000;
const MOST_ERROR_CHARACTERS = 8_000;

/** How long a child that left the process group may hold the output open after the program has ended. */
const DRAIN_MS = 1_000;

/** Runs a program in a process group of its own, which is ended whole when the program ends or `signal` aborts. */
export function runProgram({ command, input, environment, folders, signal }: Launch): Promise<Run> {
  const [program = "", ...words] = command;
  const env = { ...environment, HOME: folders.home, TMPDIR: folders.temporary };
  const child = spawn(program, words, { cwd: folders.work, env, detached: true });
  const output: Buffer[] = [];
  let [bytes, stderr] = [0, ""];
  let drain: NodeJS.Timeout | undefined;
  let ended = false;

  function endGroup(): void {
    // Once only: the id of an empty group is free for another's use.
    if (ended || child.pid === undefined) return;
    ended = true;
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is already empty.
    }
  }

  signal.addEventListener("abort", endGroup);
  if (signal.aborted) endGroup();
  // A program may answer without reading its input.
  child.stdin.on("error", () => {}).end(input);
  child.stdout.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MOST_OUTPUT_BYTES) endGroup();
    else output.push(chunk);
  });
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    stderr = (stderr + chunk).slice(-MOST_ERROR_CHARACTERS);
  });
  child.on("exit", () => {
    endGroup();
    drain = setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, DRAIN_MS);
  });

  return new Promise<Run>((settle) => {
    const fail = (billed: Billed<Ending>): void => settle({ is: "failure", billed });
    child.on("error", (error: NodeJS.ErrnoException) => {
      const cause = error.code === "ENOENT" ? "is not installed, or not on the path" : `cannot be run (${error.code})`;
      fail({ result: new SeatFault("seat", `${program} ${cause}.`), tokens: NO_TOKENS });
    });
    child.on("close", (code, killer) => {
      if (bytes > MOST_OUTPUT_BYTES) fail({ result: CUT_OFF, tokens: null });
      else if (code === null)
        fail({ result: new SeatFault("unfinished", `${program} was ended by ${killer}.`), tokens: null });
      else settle({ is: "exit", code, stdout: Buffer.concat(output).toString(), stderr });
    });
  }).finally(() => {
    clearTimeout(drain);
    signal.removeEventListener("abort", endGroup);
  });
}

/** Programs put the cause of a failure last. */
export function lastWords(stderr: string): string {
  return stderr.trim().split("\n").slice(-3).join(" ") || "it gave no reason";
}

/** Throws a `SeatFault` unless the CLI starts. */
export async function checkVersion(command: string[], { environment }: ModelAccess): Promise<void> {
  const signal = AbortSignal.timeout(CHECK_TIMEOUT_MS);
  const run = await inPrivateFolders((folders) =>
    runProgram({ command: [...command, "--version"], input: "", environment, folders, signal }),
  );
  if (run.is === "failure" && run.billed.result instanceof SeatFault) throw run.billed.result;
  if (run.is === "exit" && run.code !== 0)
    throw new SeatFault("seat", `${command[0]} does not start: ${lastWords(run.stderr)}`);
}
