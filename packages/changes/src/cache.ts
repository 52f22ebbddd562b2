import { join, resolve } from "node:path";
import type { RepoName, Sha } from "@council/rules";
import type { GitCache, RemoteOf } from "./change.ts";
import { cloneAt, discard, fetchInto, hasReceipt } from "./clone.ts";
import { batchFetches } from "./fetcher.ts";
import { type Environment, type Git, GitError } from "./git.ts";
import { createMemo } from "./memo.ts";
import { openRepository, type WithCommits } from "./repository.ts";
import { trimCache } from "./trim.ts";

/** Git's words for a clone that lacks what it should have, as after a power cut or a disk fault. */
const DAMAGE =
  /(failed:|;) (?!remote:)[^;]*(corrupt|is empty|bad (tree )?object|(unable to|could not) read (tree|\(?[0-9a-f]{40})|not a valid (commit|object) name|not a (tree object|git repository)|mismatched algorithms)/i;

interface Shared {
  clone: Git;
  fetch(commits: Sha[]): Promise<void>;
  /** The latest caller's, since all who share a fetch may read the repository. */
  remoteOf: RemoteOf;
}

export function openGitCache(options: { dir: string; environment: Environment }): GitCache {
  const dir = resolve(options.dir);
  const memo = createMemo();
  const byRepo = new Map<RepoName, Shared>();

  function share(repo: RepoName, remoteOf: RemoteOf): Shared {
    const clone = cloneAt(join(dir, `${encodeURIComponent(repo)}.git`), options.environment);
    const shared: Shared = {
      clone,
      remoteOf,
      fetch: batchFetches(async (commits) => {
        // An earlier batch or another process may have brought them while these waited.
        const missing = await missingFrom(clone, commits);
        if (missing.length > 0) await fetchInto(clone, missing, await shared.remoteOf(repo));
      }),
    };
    byRepo.set(repo, shared);
    return shared;
  }

  return {
    repository(repo, remoteOf) {
      const shared = byRepo.get(repo) ?? share(repo, remoteOf);
      const attempt: WithCommits = async (commits, work) => {
        const missing = await missingFrom(shared.clone, commits);
        if (missing.length > 0) {
          shared.remoteOf = remoteOf;
          await shared.fetch(missing);
        }
        return work(shared.clone);
      };
      const withCommits: WithCommits = (commits, work) =>
        attempt(commits, work).catch(async (error: unknown) => {
          if (!(error instanceof GitError && DAMAGE.test(error.message))) throw error;
          await discard(shared.clone);
          return attempt(commits, work);
        });
      return openRepository(withCommits, (key, compute) => memo([repo, ...key], compute));
    },
    trim: () => trimCache(dir, options.environment),
  };
}

async function missingFrom(clone: Git, commits: Sha[]): Promise<Sha[]> {
  const present = await Promise.all(commits.map((commit) => hasReceipt(clone, commit)));
  return commits.filter((_, at) => !present[at]);
}
