import { spawn } from "node:child_process";
import { devNull } from "node:os";
import { join } from "node:path";
import { MOST_FILE_BYTES } from "./limits.ts";

export type Environment = Record<string, string | undefined>;

/** Git's output, one character per byte, so that names and lines that are not UTF-8 survive until they are shown. */
export type Bytes = string;

export interface Git {
  gitDir: string;
  objectsDir: string;
  cwd: string;
  environment: Environment;
}

interface RunOptions {
  input?: Bytes;
  deadlineMs?: number;
}

/** Far more than any command on local objects needs, and less than a job's patience. */
const DEADLINE_MS = 120_000;
/** Holds the names of half a million files. */
const MOST_OUTPUT_BYTES = 64 * 1024 * 1024;
const MOST_COMPLAINT_CHARACTERS = 2_000;

/** Git failed, or could not be run. */
export class GitError extends Error {
  /** Git said "no" by its exit status, as `grep` does for no match, and reported no fault. */
  readonly isNo: boolean;

  constructor(message: string, isNo = false) {
    super(message);
    this.name = "GitError";
    this.isNo = isNo;
  }
}

/** These outrank a checkout's own configuration. */
const SETTINGS = {
  "core.attributesFile": devNull,
  "core.bigFileThreshold": String(MOST_FILE_BYTES),
  "core.fsmonitor": "false",
  "core.hooksPath": devNull,
  "core.ignoreCase": "false",
  "core.sparseCheckout": "false",
  "core.splitIndex": "false",
  "diff.suppressBlankEmpty": "false",
};

/** Runs git on one repository's objects, free of the system's and the user's configuration. */
export function isolatedGit(gitDir: string, objectsDir: string, given: Environment): Git {
  // Other `GIT_` variables could name another repository or trace the token into an error.
  const kept = Object.entries(given).filter(([name]) => !/^GIT_(?!SSL_|PROXY_SSL_|EXEC_PATH$)|ASKPASS/.test(name));
  const environment = {
    ...Object.fromEntries(kept),
    HOME: devNull,
    LC_ALL: "C",
    GIT_DIR: gitDir,
    GIT_ATTR_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    // No such file exists. A checkout's own index would bring the head's attributes with it.
    GIT_INDEX_FILE: join(gitDir, "no-index"),
    GIT_LITERAL_PATHSPECS: "1",
    GIT_NO_LAZY_FETCH: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
  return withSettings({ gitDir, objectsDir, cwd: gitDir, environment }, SETTINGS);
}

export function withVariables(git: Git, variables: Environment): Git {
  return { ...git, environment: { ...git.environment, ...variables } };
}

/** Settings travel in the environment, since any user of the machine can read a process's arguments. */
export function withSettings(git: Git, settings: Record<string, string>): Git {
  let count = Number(git.environment.GIT_CONFIG_COUNT ?? 0);
  const variables: Environment = {};
  for (const [key, value] of Object.entries(settings)) {
    variables[`GIT_CONFIG_KEY_${count}`] = key;
    variables[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return withVariables(git, { ...variables, GIT_CONFIG_COUNT: String(count) });
}

export type Place = Pick<Git, "cwd" | "environment">;

/** Yields git's output as it comes. Leaving the loop early ends git and all that it started. */
export async function* stream(git: Place, args: string[], options: RunOptions = {}): AsyncGenerator<Bytes> {
  const { input = "", deadlineMs = DEADLINE_MS } = options;
  const child = spawn("git", args, { cwd: git.cwd, env: git.environment, detached: true });
  let complaint = "";
  let fault: string | null = null;
  const closed = new Promise<number | null>((resolve) => child.on("close", resolve));
  child.on("error", (error) => {
    fault = `could not be run in ${git.cwd}: ${error.message}`;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-MOST_COMPLAINT_CHARACTERS);
  });
  // A git that stops reading explains itself by its exit status.
  child.stdin.on("error", () => {}).end(input, "latin1");

  function end(): void {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      child.kill("SIGKILL");
    }
  }
  const deadline = setTimeout(() => {
    fault = `did not finish within ${deadlineMs / 1000} s`;
    end();
  }, deadlineMs);

  try {
    yield* child.stdout.setEncoding("latin1");
    const status = await closed;
    if (fault !== null) throw new GitError(`git ${args[0]} ${fault}`);
    if (status === 0) return;
    const said = complaint.trim().replaceAll(/\s*\n\s*/g, "; ") || `exit status ${status ?? child.signalCode}`;
    throw new GitError(`git ${args[0]} failed: ${said}`, status === 1 && !/^(error|fatal):/m.test(complaint));
  } finally {
    clearTimeout(deadline);
    end();
  }
}

export async function run(git: Place, args: string[], options: RunOptions = {}): Promise<Bytes> {
  let output = "";
  for await (const chunk of stream(git, args, options)) {
    output += chunk;
    if (output.length > MOST_OUTPUT_BYTES) throw new GitError(`git ${args[0]} printed more than can be held`);
  }
  return output;
}

/** For `.catch`, after a command that answers "no" by its exit status. */
export function nullIfNo(error: unknown): null {
  if (error instanceof GitError && error.isNo) return null;
  throw error;
}

/** Cuts chunks into whole lines, a batch at a time. Git ends each line, the last one too. */
export async function* linesOf(chunks: AsyncIterable<Bytes>, start: Bytes = ""): AsyncGenerator<Bytes[]> {
  const first = start.split("\n");
  let unfinished = first.pop() ?? "";
  yield first;
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines;
  }
}

/** The fields of output that `-z` ended with NULs. */
export function fieldsOf(output: Bytes): Bytes[] {
  return output.split("\0").slice(0, -1);
}

export function decode(bytes: Bytes): string {
  return Buffer.from(bytes, "latin1").toString();
}
