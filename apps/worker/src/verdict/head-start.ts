import type { CommitChecks } from "@council/forge";
import type { Expectation } from "@council/records";
import type { Account, Branch, RepoName, Sha } from "@council/rules";
import type { VerdictContext } from "../context.ts";

/** The reads that depend on what the pull request turns out to be. */
export interface DependentReads {
  checks(head: Sha): Promise<CommitChecks>;
  branch(base: string): Promise<Branch>;
  writers(accounts: Account[]): Promise<Account[]>;
}

/** If the guess is wrong nobody awaits the read, so its failure must not be unhandled. */
function early<Value>(read: Promise<Value>): Promise<Value> {
  read.catch(() => {});
  return read;
}

/**
 * Starts those reads beside the read of the pull request itself, on what a webhook or the last run says of it. Nothing
 * expected is believed: a result is used only where the pull request proves to match.
 */
export function headStart(
  { forge, git }: VerdictContext,
  repo: RepoName,
  expected: Expectation | null,
): DependentReads {
  const checks = expected && early(forge.checks(repo, expected.head));
  const branch = expected && early(forge.branch(repo, expected.base));
  const author = expected?.author?.bot === false ? expected.author : null;
  const asWriter = author && early(forge.writers(repo, [author]));
  if (expected?.fetchWith && asWriter) {
    const commits = [expected.head, expected.fetchWith];
    // Seats that share this cache need the commits next, and the gates later. A stranger's can wait to be asked for.
    early(
      asWriter.then((found) => (found.length > 0 ? git.repository(repo, forge.gitRemote).fetch(commits) : undefined)),
    );
  }
  return {
    checks: (head) => (head === expected?.head && checks) || forge.checks(repo, head),
    branch: (base) => (base === expected?.base && branch) || forge.branch(repo, base),
    async writers(accounts) {
      const others = accounts.filter(({ id, login }) => id !== author?.id || login !== author.login);
      const [own, rest] = await Promise.all([
        others.length < accounts.length ? asWriter : null,
        others.length > 0 ? forge.writers(repo, others) : [],
      ]);
      return [...(own ?? []), ...rest];
    },
  };
}
