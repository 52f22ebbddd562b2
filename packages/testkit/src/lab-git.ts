import { tmpdir } from "node:os";
import type { Sha } from "@council/rules";
import { execa } from "execa";
import type { CommitOptions, Files, LabRepo } from "./lab.ts";
import { SYSTEM_PATH, scratchFolder } from "./programs-lifetime.ts";

/** A push of 50,000 files to a busy Gitea fits well within this. */
const GIT_DEADLINE_MS = 120_000;
const DEFAULT_BRANCH = "main";
const FULL_SHA = /^[0-9a-f]{40}$/;

export interface GitRemote {
  /** An address or a path. */
  url: string;
  /** The value of the `Authorization` header. */
  authorization?: string;
}

export type LabGit = Pick<LabRepo, "commit" | "reset" | "tip">;

/**
 * The git half of a lab's repository. The first commit on an empty remote is a root commit. Calls may overlap; those on
 * one branch run in the order they were made.
 */
export async function labGit(remote: GitRemote): Promise<LabGit> {
  const folder = await scratchFolder(tmpdir(), "git");
  const git = gitIn(folder.path, remote);
  await git(["init", "--quiet", "--bare", "--template="]);
  const held = new Map<Sha, Promise<unknown>>();
  const turns = new Map<string, Promise<unknown>>();
  let made = 0;

  function inTurn<Result>(branch: string, work: () => Promise<Result>): Promise<Result> {
    const result = (turns.get(branch) ?? Promise.resolve()).then(work, work);
    turns.set(branch, result);
    return result;
  }

  /** Asks the remote each time, since merges and branch updates move its branches too. */
  async function firstTip(branches: string[]): Promise<Sha | undefined> {
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    const rows = (await git(["ls-remote", "--heads", remote.url, ...refs])).split("\n").map((row) => row.split("\t"));
    return refs.map((ref) => rows.find(([, name]) => name === ref)?.[0]).find(Boolean);
  }

  async function tip(branch: string): Promise<Sha> {
    const sha = await firstTip([branch]);
    if (sha === undefined) throw new Error(`${remote.url} has no branch ${branch}`);
    return sha;
  }

  async function hold(sha: Sha): Promise<void> {
    if (!held.has(sha)) {
      held.set(sha, git(["fetch", "--no-tags", "--no-write-fetch-head", remote.url, `${sha}:refs/held/${sha}`]));
    }
    await held.get(sha)?.catch((error: unknown) => {
      held.delete(sha);
      throw error;
    });
  }

  async function parentOf(branch: string, from: string | undefined): Promise<Sha | undefined> {
    if (from === undefined) return firstTip([branch, DEFAULT_BRANCH]);
    return FULL_SHA.test(from) ? from : tip(from);
  }

  async function commit(branch: string, files: Files, options: CommitOptions): Promise<Sha> {
    const parent = await parentOf(branch, options.from);
    if (parent !== undefined) await hold(parent);
    made += 1;
    // The number keeps two commits of the same files in one second from being the same commit.
    const { message = `Change ${made}`, date = new Date() } = options;
    const stream = importStream({ ref: `refs/made/${made}`, parent, files, message, date });
    const sha = await git(["fast-import", "--quiet"], stream);
    held.set(sha, Promise.resolve());
    await git(["push", remote.url, `${options.from === undefined ? "" : "+"}${sha}:refs/heads/${branch}`]);
    return sha;
  }

  async function reset(branch: string, to: Sha): Promise<void> {
    await hold(to);
    await git(["push", remote.url, `+${to}:refs/heads/${branch}`]);
  }

  return {
    tip,
    commit: (branch, files, options = {}): Promise<Sha> => inTurn(branch, () => commit(branch, files, options)),
    reset: (branch, to): Promise<void> => inTurn(branch, () => reset(branch, to)),
  };
}

function gitIn(folder: string, remote: GitRemote): (args: string[], input?: Uint8Array) => Promise<string> {
  const env = {
    PATH: process.env.PATH ?? SYSTEM_PATH,
    HOME: folder,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "maintenance.auto",
    GIT_CONFIG_VALUE_0: "false",
    GIT_CONFIG_KEY_1: "http.extraHeader",
    GIT_CONFIG_VALUE_1: remote.authorization === undefined ? "" : `Authorization: ${remote.authorization}`,
  };
  return async (args, input = new Uint8Array()) =>
    (await execa("git", args, { cwd: folder, env, extendEnv: false, input, timeout: GIT_DEADLINE_MS })).stdout;
}

interface NewCommit {
  ref: string;
  parent: Sha | undefined;
  files: Files;
  message: string;
  date: Date;
}

/** `git fast-import` writes a commit of any size in one process, with no work tree or index for calls to share. */
function importStream({ ref, parent, files, message, date }: NewCommit): Buffer {
  const seconds = Math.floor(date.getTime() / 1000);
  const parts = [
    `commit ${ref}\nmark :1\ncommitter author <author@example.invalid> ${seconds} +0000\n`,
    ...data(message),
    parent === undefined ? "" : `from ${parent}\n`,
    ...Object.entries(files).flatMap(([path, content]) =>
      content === null ? [`D ${quoted(path)}\n`] : [`M 100644 inline ${quoted(path)}\n`, ...data(content)],
    ),
    "\nget-mark :1\n",
  ];
  return Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
}

function data(content: string | Uint8Array): (string | Uint8Array)[] {
  return [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
}

function quoted(path: string): string {
  return `"${path.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
