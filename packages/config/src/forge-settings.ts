import { createPrivateKey } from "node:crypto";
import type { Credential, ForgeKind } from "@council/forge";
import type { RepoName, SeatName } from "@council/rules";
import { z } from "zod";
import { address, type Environment, list, readTextFile, setting } from "./environment.ts";
import { gather, SettingsError } from "./faults.ts";

export interface ForgeAddress {
  kind: ForgeKind;
  url: string;
}

export const REPO_PATTERN = /^(?!\.+\/)[\w.-]+\/(\*|(?!\.+$)[\w.-]+)$/;

const forgeUrl = address
  .transform((text) => new URL(text))
  .refine((url) => url.username === "" && url.password === "")
  .transform((url) => {
    if (/^(www\.|api\.)?github\.com$/.test(url.hostname)) return "https://github.com";
    return url.origin + url.pathname.replace(/(\/api\/v[13])?\/*$/i, "");
  });

/** Whether `text` is a way to write this forge's address. */
export function namesForge(text: string, forge: ForgeAddress): boolean {
  return forgeUrl.safeParse(text).data === forge.url;
}

export function readForgeAddress(environment: Environment): ForgeAddress {
  const { url, kind } = gather({
    url: () =>
      setting(
        environment,
        "TIME_FORGE_URL",
        forgeUrl,
        "the forge's address as a browser shows it, such as https://git.example.com",
      ),
    kind: () =>
      setting(
        environment,
        "TIME_FORGE",
        z
          .string()
          .toLowerCase()
          .pipe(z.enum(["gitea", "forgejo", "github"]))
          .optional(),
        "gitea (which covers Forgejo) or github",
      ),
  });
  const isGitHub = kind === undefined ? url === "https://github.com" : kind === "github";
  return { url, kind: isGitHub ? "github" : "gitea" };
}

/** Patterns: `owner/name` or `owner/*`, in lower case. */
export function readRepos(environment: Environment): string[] {
  const repos = list.pipe(z.array(z.string().toLowerCase().regex(REPO_PATTERN)).min(1));
  return setting(environment, "TIME_REPOS", repos, "owner/name or owner/*, comma-separated");
}

export function coversRepo(patterns: string[], repo: RepoName): boolean {
  return patterns.includes(repo) || patterns.includes(`${repo.split("/")[0]}/*`);
}

function readCredential(environment: Environment, tokenName: string, appPrefix: string): Credential | null {
  const [idName, keyName] = [`${appPrefix}_APP_ID`, `${appPrefix}_APP_KEY`];
  if (!(idName in environment || keyName in environment)) {
    if (!(tokenName in environment)) return null;
    const token = setting(environment, tokenName, z.string().regex(/^[!-~]+$/), "the token alone, with no spaces");
    return { kind: "token", token };
  }
  if (tokenName in environment) throw new SettingsError(`${tokenName} and ${idName} are both set. Keep one.`);
  const { appId, key } = gather({
    appId: () => setting(environment, idName, z.string(), "the GitHub App's id"),
    key: () => setting(environment, keyName, z.string(), "the GitHub App's private key, or the path of its file"),
  });
  const privateKey = key.includes("-----BEGIN") ? key.replaceAll("\\n", "\n") : readTextFile(key, keyName);
  try {
    createPrivateKey(privateKey);
  } catch {
    throw new SettingsError(`${keyName} is not a private key. Set it to the whole .pem file, or to its path.`);
  }
  return { kind: "app", appId, privateKey };
}

export function readClerkCredential(environment: Environment): Credential {
  const credential = readCredential(environment, "TIME_TOKEN", "TIME");
  if (credential !== null) return credential;
  throw new SettingsError("TIME_TOKEN is not set. Set it to the clerk's forge token; `council init` can create one.");
}

export function seatTokenName(seat: SeatName): string {
  return `TIME_SEAT_${seat.toUpperCase().replaceAll("-", "_")}`;
}

/** Null for a seat that posts through the clerk. */
export function readSeatCredential(environment: Environment, seat: SeatName): Credential | null {
  return readCredential(environment, seatTokenName(seat), seatTokenName(seat));
}
