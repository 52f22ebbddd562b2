import type { Sha } from "@council/rules";
import { GitError } from "./git.ts";

const UNKNOWN_COMMIT = /not our ref|unadvertised object|couldn't find remote ref|did not send all necessary/;

/** Runs one fetch at a time. Commits asked for meanwhile go together in the next, and none is asked for twice. */
export function batchFetches(fetch: (commits: Sha[]) => Promise<void>): (commits: Sha[]) => Promise<void> {
  const promised = new Map<Sha, Promise<void>>();
  let gathering: { commits: Sha[]; faults: Promise<Map<Sha, unknown>> } | null = null;
  let previous: Promise<unknown> = Promise.resolve();

  function join(commit: Sha): Promise<void> {
    if (gathering === null) {
      const commits: Sha[] = [];
      const faults = previous.then(() => {
        gathering = null;
        return faultsOf(commits, fetch);
      });
      gathering = { commits, faults };
      previous = faults;
    }
    gathering.commits.push(commit);
    const promise = gathering.faults.then((faults) => {
      promised.delete(commit);
      if (faults.has(commit)) throw faults.get(commit);
    });
    promised.set(commit, promise);
    return promise;
  }

  return async (commits) => {
    await Promise.all(commits.map((commit) => promised.get(commit) ?? join(commit)));
  };
}

/** One commit that the forge has dropped fails a whole fetch, so such a batch is halved until it stands alone. */
async function faultsOf(commits: Sha[], fetch: (commits: Sha[]) => Promise<void>): Promise<Map<Sha, unknown>> {
  try {
    await fetch(commits);
    return new Map();
  } catch (error) {
    if (commits.length === 1 || !(error instanceof GitError && UNKNOWN_COMMIT.test(error.message))) {
      return new Map(commits.map((commit) => [commit, error]));
    }
    const half = commits.length >> 1;
    const first = await faultsOf(commits.slice(0, half), fetch);
    return new Map([...first, ...(await faultsOf(commits.slice(half), fetch))]);
  }
}
