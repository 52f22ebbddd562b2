import type { Account, RepoName } from "@council/rules";
import { createAppAuth, type InstallationAccessTokenAuthentication } from "@octokit/auth-app";
import type { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import { z } from "zod";
import { parseAnswer, toForgeError } from "../client.ts";
import { type Credential, ForgeError } from "../forge.ts";
import { type Api, createAnswerCache, createApi, type TokenSource } from "./api.ts";
import { botAccount, type Identity, installedRepositories } from "./identity.ts";
import { createOctokit, type Site } from "./transport.ts";

/** A token lasts an hour. It is replaced this long before its end, so that a slow clone can finish on it. */
const TOKEN_MARGIN_MS = 10 * 60_000;

const installationList = z.array(
  z.object({
    id: z.number(),
    app_slug: z.string(),
    // An enterprise has no login, and no repositories of its own.
    account: z.object({ login: z.string().optional() }).nullable(),
    suspended_at: z.string().nullable(),
  }),
);

interface Installation {
  id: number;
  slug: string;
  api: Api;
}

export type AppCredential = Extract<Credential, { kind: "app" }>;

/** Calls as the App itself, with its JWT, and not as one of its installations. */
export function appOctokit(site: Site, { appId, privateKey }: AppCredential): Octokit {
  return createOctokit(site, `app ${appId}`, { authStrategy: createAppAuth, auth: { appId, privateKey } });
}

export async function readInstallations<Row>(app: Octokit, list: z.ZodType<Row[]>): Promise<Row[]> {
  const rows = await composePaginateRest(app, "GET /app/installations", { per_page: 100 }).catch((error) =>
    Promise.reject(toForgeError(error)),
  );
  return parseAnswer(list, rows, "GET /app/installations");
}

export function appIdentity(site: Site, credential: AppCredential, onSecret: (secret: string) => void): Identity {
  const app = appOctokit(site, credential);
  const cache = createAnswerCache();
  /** By owner, in lower case. */
  let installations = new Map<string, Installation>();
  let listing: Promise<void> | null = null;

  async function listInstallations(): Promise<void> {
    const rows = await readInstallations(app, installationList);
    const earlier = installations;
    installations = new Map();
    for (const { id, app_slug, account, suspended_at } of rows) {
      const owner = account?.login?.toLowerCase();
      if (owner === undefined || suspended_at !== null) continue;
      const known = earlier.get(owner);
      const api = known?.id === id ? known.api : createApi(site, installationTokens(id, owner), cache);
      installations.set(owner, { id, slug: app_slug, api });
    }
  }

  /** Lists the installations again only when the wanted one is not known. */
  async function installation(pick: () => Installation | undefined, where: string): Promise<Installation> {
    if (!pick()) {
      listing ??= listInstallations().finally(() => {
        listing = null;
      });
      await listing;
    }
    const picked = pick();
    if (!picked) throw new ForgeError(`GitHub App ${credential.appId} is not installed ${where}`, 404);
    return picked;
  }

  function installationTokens(installationId: number, owner: string): TokenSource {
    let held: { token: string; expiresAt: number } | null = null;

    /** The plugin makes one call of any number at once. */
    async function mint(): Promise<string> {
      try {
        const minted = await app.auth({ type: "installation", installationId, refresh: true });
        const { token, expiresAt } = minted as InstallationAccessTokenAuthentication;
        if (token !== held?.token) onSecret(token);
        held = { token, expiresAt: Date.parse(expiresAt) };
        return token;
      } catch (error) {
        const failure = toForgeError(error);
        // An App that is removed and installed again has a new installation.
        if (failure.status === 404) installations.delete(owner);
        throw failure;
      }
    }

    async function current(): Promise<string> {
      return held && held.expiresAt - site.connection.now() > TOKEN_MARGIN_MS ? held.token : mint();
    }

    return {
      identity: `installation ${installationId}`,
      current,
      replace: (refused): Promise<string> => (held?.token === refused ? mint() : current()),
    };
  }

  async function api(owner: string): Promise<Api> {
    return (await installation(() => installations.get(owner.toLowerCase()), `for ${owner}`)).api;
  }

  return {
    api,
    async whoami(): Promise<Account> {
      // The App's own JWT may not read accounts, so any installation's token does.
      const any = await installation(() => installations.values().next().value, "anywhere");
      return botAccount(any.api, any.slug);
    },
    repositories: async (owner): Promise<RepoName[]> => installedRepositories(await api(owner), owner),
  };
}
