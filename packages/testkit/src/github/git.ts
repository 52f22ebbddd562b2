import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Sha } from "@council/rules";
import pLimit from "p-limit";

export type GitService = "upload-pack" | "receive-pack";

/** A bare repository. Its refs are never packed, so that reading or moving one costs no process. */
export interface BareRepo {
  tip(branch: string): Sha | null;
  setRef(ref: string, to: Sha): void;
  /** Runs the changes to one repository's branches one at a time. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  serve(service: GitService, protocol: string, request: Buffer | null): Promise<Buffer>;
  contains(descendant: Sha, ancestor: Sha): Promise<boolean>;
  /** Null on a conflict. */
  mergedTree(ours: Sha, theirs: Sha): Promise<Sha | null>;
  commit(tree: Sha, parents: Sha[], message: string): Promise<Sha>;
  /** The commits of `head` that `base` lacks, less merges, oldest first. */
  commitsBetween(base: Sha, head: Sha): Promise<Sha[]>;
  diff(base: Sha, head: Sha): Promise<string>;
  file(revision: string, path: string): Promise<Buffer | null>;
}

const GIT_DEADLINE_MS = 120_000;

const CONFIG = `[core]
bare = true
quotePath = false
fsync = none
[user]
name = GitHub Enterprise
email = noreply@github.invalid
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

export function createBareRepo(directory: string): BareRepo {
  for (const folder of ["objects", "refs"]) mkdirSync(join(directory, folder), { recursive: true });
  writeFileSync(join(directory, "HEAD"), "ref: refs/heads/main\n");
  writeFileSync(join(directory, "config"), CONFIG);

  function run(args: string[], input?: Buffer | null, protocol = ""): Promise<{ ok: boolean; output: Buffer }> {
    const env = { PATH: process.env.PATH, GIT_DIR: directory, GIT_CONFIG_NOSYSTEM: "1", GIT_PROTOCOL: protocol };
    const options = { env, encoding: "buffer", maxBuffer: Infinity, timeout: GIT_DEADLINE_MS } as const;
    return new Promise((resolve, reject) => {
      const child = execFile("git", args, options, (error, output) =>
        error && typeof error.code !== "number" ? reject(error) : resolve({ ok: !error, output }),
      );
      // Git may exit without reading its input; its exit code tells the rest.
      child.stdin?.on("error", () => {}).end(input ?? undefined);
    });
  }

  async function text(...args: string[]): Promise<string> {
    const { ok, output } = await run(args);
    if (!ok) throw new Error(`git ${args.join(" ")} failed`);
    return output.toString().trimEnd();
  }

  return {
    tip(branch: string): Sha | null {
      const file = join(directory, "refs/heads", branch);
      if (branch.includes("..") || !statSync(file, { throwIfNoEntry: false })?.isFile()) return null;
      return readFileSync(file, "utf8").trim();
    },
    setRef(ref: string, to: Sha): void {
      const file = join(directory, ref);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(`${file}.lock`, `${to}\n`);
      renameSync(`${file}.lock`, file);
    },
    inTurn: pLimit(1),
    async serve(service: GitService, protocol: string, request: Buffer | null): Promise<Buffer> {
      const mode = request ? [] : ["--advertise-refs"];
      return (await run([service, "--stateless-rpc", ...mode, directory], request, protocol)).output;
    },
    async contains(descendant: Sha, ancestor: Sha): Promise<boolean> {
      return descendant === ancestor || (await run(["merge-base", "--is-ancestor", "--", ancestor, descendant])).ok;
    },
    async mergedTree(ours: Sha, theirs: Sha): Promise<Sha | null> {
      const { ok, output } = await run(["merge-tree", "--write-tree", ours, theirs]);
      if (output.length === 0) throw new Error("The GitHub stand-in needs git 2.38 or later to merge.");
      return ok ? output.toString().trim() : null;
    },
    commit(tree: Sha, parents: Sha[], message: string): Promise<Sha> {
      return text("commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent]), "-m", message);
    },
    async commitsBetween(base: Sha, head: Sha): Promise<Sha[]> {
      return (await text("rev-list", "--reverse", "--no-merges", `${base}..${head}`)).split("\n").filter(Boolean);
    },
    async file(revision: string, path: string): Promise<Buffer | null> {
      const { ok, output } = await run(["cat-file", "blob", `${revision}:${path}`]);
      return ok ? output : null;
    },
    diff(base: Sha, head: Sha): Promise<string> {
      return text("diff", "--find-renames", `${base}...${head}`);
    },
  };
}
