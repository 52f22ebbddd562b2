import type { ForgeReader } from "@council/forge";
import type { Inspector } from "@council/forge/inspect";
import { IDLE_MS, type Pull, type RepoName } from "@council/rules";
import pLimit from "p-limit";

/** Enough to be quick, and few enough for a small forge. */
export const CALLS_AT_ONCE = 8;

type Reader = Pick<ForgeReader, "openPulls" | "writers" | "checks" | "branch">;

/** How many of the newest pull requests are looked at for a sign of CI. */
const PULLS_SAMPLED = 5;

export interface Survey {
  /** Open pull requests that the first sweep will pay to have reviewed. */
  toReview: number;
  open: number;
  withoutChecks: RepoName[];
}

/** Whether the default branch or a recent open pull request has any check. */
export async function showsChecks(forge: Reader, repo: RepoName, tip: string, pulls: Pull[]): Promise<boolean> {
  for (const commit of [tip, ...pulls.slice(-PULLS_SAMPLED).map(({ head }) => head)]) {
    if ((await forge.checks(repo, commit)).checks.length > 0) return true;
  }
  return false;
}

async function countToReview(forge: Reader, repo: RepoName, pulls: Pull[], trusted: string[]): Promise<number> {
  const lively = pulls.filter((pull) => !pull.draft && Date.now() - pull.updatedAt <= IDLE_MS);
  const authors = new Map(lively.flatMap(({ author }) => (author ? [[author.id, author]] : [])));
  const writers = new Set((await forge.writers(repo, [...authors.values()])).map(({ id }) => id));
  let count = 0;
  for (const { author, head } of lively) {
    const isTrusted = author !== null && (writers.has(author.id) || trusted.includes(author.login.toLowerCase()));
    if (isTrusted && (await forge.checks(repo, head)).council.length === 0) count += 1;
  }
  return count;
}

export async function survey(
  forge: Reader & Pick<Inspector, "repository">,
  repos: RepoName[],
  trusted: string[],
): Promise<Survey> {
  const total: Survey = { toReview: 0, open: 0, withoutChecks: [] };
  await pLimit(CALLS_AT_ONCE).map(repos, async (repo) => {
    const facts = await forge.repository(repo);
    if (facts === null || facts.obstacle !== null) return;
    const [pulls, { tip }] = await Promise.all([forge.openPulls(repo), forge.branch(repo, facts.defaultBranch)]);
    const toReview = await countToReview(forge, repo, pulls, trusted);
    total.toReview += toReview;
    total.open += pulls.length;
    if (!(await showsChecks(forge, repo, tip, pulls))) total.withoutChecks.push(repo);
  });
  total.withoutChecks.sort();
  return total;
}

export function noChecksAdvice(where: string): string {
  return `No CI check was seen on ${where}, and nothing merges without one. If there is no CI, set TIME_REQUIRE_CHECKS=off; a red or pending check still blocks.`;
}
