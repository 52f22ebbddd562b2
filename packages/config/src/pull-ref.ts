import type { PullRef } from "@council/rules";
import { SettingsError } from "./faults.ts";
import { coversRepo, type ForgeAddress, REPO_PATTERN } from "./forge-settings.ts";

/** `owner/name#12`, or a pull request's address as a browser shows it. Only the name and number are taken from it. */
export function parsePullRef(text: string, forge: ForgeAddress, repos: string[]): PullRef {
  const typed = text.trim();
  const url = /^https?:/i.test(typed) && URL.canParse(typed) ? new URL(typed) : null;
  const match =
    url === null
      ? /^([^/#]+\/[^/#]+)#(\d+)$/.exec(typed)
      : /\/([^/]+\/[^/]+)\/pulls?\/(\d+)(\/|\.|$)/.exec(url.pathname);
  const pull = { repo: match?.[1]?.toLowerCase() ?? "", number: Number(match?.[2]) };
  if (
    !REPO_PATTERN.test(pull.repo) ||
    pull.repo.endsWith("*") ||
    !Number.isSafeInteger(pull.number) ||
    pull.number < 1
  ) {
    throw new SettingsError(`"${typed}" is not a pull request. Give owner/name#12, or its address on ${forge.url}.`);
  }
  const host = (of: URL): string => of.host.replace(/^www\./, "").replace(/^localhost\b/, "127.0.0.1");
  if (url !== null && host(url) !== host(new URL(forge.url))) {
    throw new SettingsError(
      `${url.host} is not the forge in TIME_FORGE_URL. If it is the same one, give ${pull.repo}#${pull.number}.`,
    );
  }
  if (!coversRepo(repos, pull.repo)) throw new SettingsError(`${pull.repo} is not in TIME_REPOS. Add it there first.`);
  return pull;
}
