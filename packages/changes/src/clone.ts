import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, utimes, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Sha } from "@council/rules";
import { type Environment, type Git, GitError, isolatedGit, run, withSettings, withVariables } from "./git.ts";

/*
 * A clone takes no lock, so a killed process leaves none. Git only adds objects, each by a rename. A commit counts as
 * present once it has a receipt: a ref, written here by a rename after git has checked all that the commit reaches.
 * Receipts also tell the forge what not to send again, and their times say what is still in use.
 */

export interface Remote {
  url: string;
  authorization: string;
}

export const RECEIPTS = join("refs", "fetched");
export const TEMPORARY = "tmp_";

/** Long enough for the first fetch of a large repository. One that stalls ends much sooner. */
const FETCH_DEADLINE_MS = 20 * 60_000;
const STALL_SECONDS = 60;

export function cloneAt(dir: string, environment: Environment): Git {
  return isolatedGit(dir, join(dir, "objects"), environment);
}

/** Also notes that the commit is in use. */
export function hasReceipt(clone: Git, commit: Sha): Promise<boolean> {
  const now = new Date();
  return utimes(join(clone.gitDir, RECEIPTS, commit), now, now).then(
    () => true,
    () => false,
  );
}

export async function fetchInto(clone: Git, commits: Sha[], { url, authorization }: Remote): Promise<void> {
  if (!existsSync(clone.gitDir)) await create(clone, commits[0]?.length === 64 ? "sha256" : "sha1");
  const git = withSettings(withVariables(clone, { GIT_ALLOW_PROTOCOL: "https:http:file" }), {
    "http.extraHeader": `Authorization: ${authorization}`,
    // Git would send the header on to wherever a redirect points.
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": String(STALL_SECONDS),
    // With version 2 and bare ids git lists no refs, and calls nobody if it turns out to have the commits.
    "protocol.version": "2",
  });
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance"];
  try {
    await run(git, ["fetch", ...flags, "--stdin", "--", url], {
      input: `${commits.join("\n")}\n`,
      deadlineMs: FETCH_DEADLINE_MS,
    });
  } catch (error) {
    throw error instanceof GitError ? new GitError(explain(error.message, authorization)) : error;
  }
  await Promise.all(commits.map((commit) => writeReceipt(clone, commit)));
}

function explain(complaint: string, authorization: string): string {
  if (complaint.includes("could not read Username")) return "git fetch failed: the forge refused the token";
  // Git prints what a server says, and a proxy's error page may repeat the request.
  const encoded = authorization.split(" ").at(-1) ?? "";
  const token = /^basic /i.test(authorization) ? Buffer.from(encoded, "base64").toString().split(":") : [];
  const secrets = [encoded, ...token].filter((secret) => secret.length >= 8);
  return secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), complaint);
}

async function writeReceipt(clone: Git, commit: Sha): Promise<void> {
  const draft = temporaryIn(clone.gitDir);
  await writeFile(draft, `${commit}\n`);
  await rename(draft, join(clone.gitDir, RECEIPTS, commit));
}

async function create(clone: Git, hash: "sha1" | "sha256"): Promise<void> {
  const draft = temporaryIn(dirname(clone.gitDir));
  await mkdir(join(draft, RECEIPTS), { recursive: true, mode: 0o700 });
  try {
    const git = { ...withVariables(clone, { GIT_DIR: draft, GIT_DEFAULT_REF_FORMAT: "files" }), cwd: draft };
    await run(git, ["init", "--quiet", "--bare", "--template=", `--object-format=${hash}`]);
    await rename(draft, clone.gitDir);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another process may have been quicker.
    if (!existsSync(clone.gitDir)) throw error;
  }
}

/** Moves the clone away first, so that nobody meets half of one. */
export async function discard(clone: Git): Promise<void> {
  const doomed = temporaryIn(dirname(clone.gitDir));
  await rename(clone.gitDir, doomed).catch(nullIfGone);
  await rm(doomed, { recursive: true, force: true, maxRetries: 3 });
}

/** For `.catch`: another process may remove any file of the cache at any time. */
export function nullIfGone(error: NodeJS.ErrnoException): null {
  if (error.code === "ENOENT") return null;
  throw error;
}

function temporaryIn(folder: string): string {
  return join(folder, `${TEMPORARY}${randomUUID()}`);
}
