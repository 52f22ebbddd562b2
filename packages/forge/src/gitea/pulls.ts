import { type Pull, type PullRef, pullKey, type RepoName } from "@council/rules";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type GiteaApi, pullPath, repoPath } from "./api.ts";
import { PAGE_SIZE, wholeList } from "./lists.ts";
import { authorRow, labelRow, timeRow } from "./rows.ts";

/**
 * How long a read may stand in for the one before a write. Gitea's merge call cannot name the base, so this is also
 * the longest that a change of base can go unnoticed.
 */
export const RECENT_READS = { ttl: 2_000, max: 1_000 };

const repositoryRow = z.object({
  default_branch: z.string(),
  default_merge_style: z.string(),
  default_delete_branch_after_merge: z.boolean(),
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
  allow_rebase_explicit: z.boolean(),
  allow_fast_forward_only_merge: z.boolean().default(false),
});

const pullRow = z.object({
  id: z.number(),
  number: z.number(),
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  mergeable: z.boolean(),
  draft: z.boolean(),
  title: z.string(),
  body: z.string(),
  user: authorRow,
  labels: labelRow.array().nullable(),
  updated_at: timeRow,
  merge_base: z.string(),
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string(), sha: z.string(), repo: repositoryRow }),
});

export type PullRow = z.output<typeof pullRow>;

export interface Pulls {
  pull(pull: PullRef): Promise<Pull>;
  openPulls(repo: RepoName): Promise<Pull[]>;
  unmergeable(repo: RepoName, base: string): Promise<number[]>;
  readRow(pull: PullRef): Promise<PullRow>;
  /** What `pull` read a moment ago, given out once. */
  takeRecentRow(pull: PullRef): PullRow | undefined;
}

export function giteaPulls(api: GiteaApi): Pulls {
  const recent = new LRUCache<string, PullRow>(RECENT_READS);
  const readRow = (pull: PullRef): Promise<PullRow> => api.get(pullPath(pull), pullRow);
  return {
    readRow,
    async pull(pull): Promise<Pull> {
      const row = await readRow(pull);
      recent.set(pullKey(pull), row);
      return toPull(api, pull.repo, row);
    },
    async openPulls(repo): Promise<Pull[]> {
      const rows = await wholeList(api, `${repoPath(repo)}/pulls`, pullRow, {
        query: { state: "open", sort: "oldest" },
      });
      return rows.map((row) => toPull(api, repo, row));
    },
    // A whole page of the list costs Gitea about as much as one pull request read by its number.
    async unmergeable(repo, base): Promise<number[]> {
      const query = { state: "open", sort: "leastupdate", base_branch: base, limit: PAGE_SIZE };
      const { rows } = await api.page(`${repoPath(repo)}/pulls`, pullRow, query);
      return rows.filter((row) => !row.mergeable).map((row) => row.number);
    },
    takeRecentRow(pull): PullRow | undefined {
      const row = recent.get(pullKey(pull));
      recent.delete(pullKey(pull));
      return row;
    },
  };
}

export function pullPage(api: GiteaApi, pull: PullRef): string {
  return `${api.url}/${pull.repo}/pulls/${pull.number}`;
}

function toPull(api: GiteaApi, repo: RepoName, row: PullRow): Pull {
  return {
    repo,
    number: row.number,
    head: row.head.sha,
    base: row.base.ref,
    state: row.merged ? "merged" : row.state,
    draft: row.draft,
    title: row.title,
    description: row.body,
    author: row.user,
    labels: (row.labels ?? []).map((label) => label.name),
    updatedAt: row.updated_at,
    defaultBranch: row.base.repo.default_branch,
    url: pullPage(api, { repo, number: row.number }),
  };
}
