import type { Sha } from "@council/rules";
import type { Repository } from "./change.ts";
import { decode, type Environment, fieldsOf, isolatedGit, nullIfNo, run } from "./git.ts";
import { createMemo } from "./memo.ts";
import { openRepository } from "./repository.ts";

export interface LocalRepository extends Repository {
  /** The commit that a branch, tag or other revision names. */
  resolve(name: string): Promise<Sha | null>;
  /** A title and description such as a pull request would have, from the messages of the branch's commits. */
  describe(base: Sha, head: Sha): Promise<{ title: string; description: string }>;
  /** The name of the branch that work here is most likely meant for. */
  defaultBase(): Promise<string | null>;
  /** Untracked files count, since they too are missing from a review. */
  hasUncommitted(): Promise<boolean>;
}

const USUAL_BASES = ["origin/main", "origin/master", "main", "master", "trunk", "develop"];
const MOST_DESCRIBED_COMMITS = 50;

/** Reads the checkout that holds `dir`, and writes nothing there. */
export async function openLocalRepository(options: {
  dir: string;
  environment: Environment;
}): Promise<LocalRepository> {
  // Which checkouts to trust, and which files count as changed, are for the user's own configuration to say.
  const asUser = { cwd: options.dir, environment: { ...options.environment, GIT_OPTIONAL_LOCKS: "0" } };
  const found = await run(asUser, ["rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "objects"]);
  const [gitDir = "", objectsDir = ""] = decode(found).split("\n");
  const git = isolatedGit(gitDir, objectsDir, options.environment);

  async function resolve(name: string): Promise<Sha | null> {
    const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`];
    return (await run(git, args).catch(nullIfNo))?.match(/^\w+$/m)?.[0] ?? null;
  }

  return {
    ...openRepository((_, work) => work(git), createMemo()),
    resolve,
    async describe(base, head) {
      const flags = ["-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%B", "--reverse"];
      const range = [`--max-count=${MOST_DESCRIBED_COMMITS}`, "--end-of-options", `${base}..${head}`, "--"];
      const messages = fieldsOf(await run(git, ["log", ...flags, ...range])).map((message) => decode(message).trim());
      const [title = "", ...rest] = messages.join("\n\n").split("\n");
      return { title, description: rest.join("\n").trim() };
    },
    async defaultBase() {
      const remoteHead = await run(git, ["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]).catch(
        nullIfNo,
      );
      for (const name of remoteHead === null ? USUAL_BASES : [decode(remoteHead).trim(), ...USUAL_BASES]) {
        if ((await resolve(name)) !== null) return name;
      }
      return null;
    },
    hasUncommitted: async () => (await run(asUser, ["status", "--porcelain"])) !== "",
  };
}
