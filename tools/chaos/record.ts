import { join } from "node:path";
import type { GiteaAccess } from "@council/testkit";
import { giteaApi } from "@council/testkit/gitea-api";
import { execa } from "execa";
import type { PullRecord, RecordedStatus } from "./check.ts";
import type { PlayedPull } from "./play.ts";

const GIT_DEADLINE_MS = 120_000;

interface StatusRow {
  id: number;
  context: string;
  status: string;
  description: string;
  created_at: string;
}

export interface Recorded {
  played: PlayedPull;
  record: PullRecord;
}

/** Every commit that was put on `main`, with the heads that it merged. */
async function readMerges(
  gitea: GiteaAccess,
  folder: string,
  repo: string,
): Promise<{ at: number; heads: string[] }[]> {
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_DIR: join(folder, "record.git") };
  const git = execa({ env, extendEnv: false, timeout: GIT_DEADLINE_MS });
  const header = `http.extraHeader=Authorization: token ${gitea.admin.token}`;
  await git`git init --quiet --bare`;
  await git`git -c ${header} fetch --quiet ${gitea.url}/${repo}.git +main:refs/heads/${repo}`;
  const { stdout } = await git`git log --first-parent ${"--format=%ct %P"} refs/heads/${repo}`;
  return stdout.split("\n").map((line) => {
    const [at, _base, ...heads] = line.split(" ");
    return { at: Number(at), heads };
  });
}

async function readStatuses(gitea: GiteaAccess, repo: string, sha: string): Promise<RecordedStatus[]> {
  const admin = giteaApi(gitea.url, `token ${gitea.admin.token}`);
  const rows = await admin<StatusRow[]>("GET", `/repos/${repo}/commits/${sha}/statuses`);
  return rows
    .sort((one, other) => one.id - other.id)
    .map((row) => ({ ...row, state: row.status, at: Date.parse(row.created_at) / 1000 }));
}

/** Reads Gitea's API and its git repositories directly, past every proxy. */
export async function readRecords(gitea: GiteaAccess, folder: string, pulls: PlayedPull[]): Promise<Recorded[]> {
  const recorded: Recorded[] = [];
  for (const repo of new Set(pulls.map(({ pull }) => pull.repo.name))) {
    const merges = await readMerges(gitea, folder, repo);
    const read = async (played: PlayedPull): Promise<Recorded> => {
      const { pull } = played;
      const [view, reviews, comments] = await Promise.all([pull.view(), pull.reviews(), pull.comments()]);
      const heads = played.heads.map(async (sha) => ({
        sha,
        statuses: await readStatuses(gitea, repo, sha),
        mergedAt: merges.filter((merge) => merge.heads.includes(sha)).map(({ at }) => at),
      }));
      return { played, record: { ...view, reviews, comments, heads: await Promise.all(heads) } };
    };
    recorded.push(...(await Promise.all(pulls.filter(({ pull }) => pull.repo.name === repo).map(read))));
  }
  return recorded;
}
