import type { ForgeAddress } from "@council/config";
import type { Inspector } from "@council/forge/inspect";
import type { RepoName } from "@council/rules";
import { nameList, type Redactor } from "@council/wording";
import pLimit from "p-limit";
import { checkAccounts, type Holder } from "./accounts.ts";
import { attempt, type Finding, fault, ok, together, unchecked } from "./findings.ts";
import { checkClone, checkRepository, HERE, type Visit } from "./repository.ts";
import type { Settings } from "./settings.ts";
import { checkWebhook, checkWebhookSettings } from "./webhook.ts";

/** Each makes about ten calls side by side. */
const REPOSITORIES_AT_ONCE = 3;

async function listRepositories(
  patterns: string[],
  clerk: Holder,
): Promise<{ repos: RepoName[]; findings: Finding[] }> {
  const repos = new Set(patterns.filter((pattern) => !pattern.endsWith("/*")));
  const findings = await together(
    patterns
      .filter((pattern) => pattern.endsWith("/*"))
      .map((pattern) =>
        attempt(`${clerk.setting} cannot list ${pattern} of TIME_REPOS:`, async () => {
          const found = await clerk.forge.repositories(pattern.slice(0, -2));
          for (const repo of found) repos.add(repo);
          if (found.length > 0) return [];
          const who = `${clerk.account.login} (${clerk.setting})`;
          return [
            fault(
              `${who} sees no repository with commits under ${pattern}. Give it the write role there, or correct TIME_REPOS.`,
            ),
          ];
        }),
      ),
  );
  return { repos: [...repos].sort(), findings };
}

/** One line for each finding, naming all the repositories that have it. */
function merged(byRepo: { repo: RepoName; findings: Finding[] }[]): Finding[] {
  const lines = new Map<string, Finding & { repos: Set<RepoName> }>();
  for (const { repo, findings } of byRepo) {
    for (const finding of findings) {
      const line = lines.get(finding.text) ?? { ...finding, repos: new Set() };
      lines.set(finding.text, line);
      line.repos.add(repo);
    }
  }
  return [...lines.values()].map(({ level, text, repos }) => ({
    level,
    text: text.replaceAll(HERE, level === "fault" ? [...repos].join(", ") : nameList([...repos])),
  }));
}

async function checkRepositories(patterns: string[], base: Omit<Visit, "repo">): Promise<Finding[]> {
  const { repos, findings } = await listRepositories(patterns, base.clerk);
  const results = await pLimit(REPOSITORIES_AT_ONCE).map(repos, async (repo) => {
    const visit = { ...base, repo };
    const { usable, findings: own } = await checkRepository(visit);
    const isSound = usable && own.every(({ level }) => level !== "fault");
    const hooks = usable ? await attempt(`The webhooks of ${HERE} cannot be read:`, () => checkWebhook(visit)) : [];
    return {
      repo,
      usable,
      findings: [...(isSound ? [ok(`The accounts have their roles on ${HERE}.`)] : []), ...own, ...hooks],
    };
  });
  const first = results.find(({ usable }) => usable);
  return [...findings, ...(first ? await checkClone({ ...base, repo: first.repo }) : []), ...merged(results)];
}

export async function checkForge(
  settings: Settings,
  address: ForgeAddress,
  admin: Inspector | null,
  secrets: Redactor,
): Promise<Finding[]> {
  const { holders, findings } = await checkAccounts(settings, address, secrets);
  const { clerk, seats } = holders;
  const ofRepositories =
    clerk === null || settings.repos === null
      ? [
          unchecked(
            "The repositories, their protection and their webhooks, until the clerk can sign in and TIME_REPOS is right.",
          ),
        ]
      : await checkRepositories(settings.repos, { settings, clerk, seats, best: admin ?? clerk.inspector });
  return [...findings, ...ofRepositories, ...checkWebhookSettings(settings)];
}
