import { createHash } from "node:crypto";
import type { Account, RepoName } from "@council/rules";
import { z } from "zod";
import { onRefusal, parseAnswer } from "../client.ts";
import { account, repositoryNames, repositoryPage } from "./answers.ts";
import { type Api, createAnswerCache, createApi } from "./api.ts";
import type { Site } from "./transport.ts";

/** Who the adapter is on GitHub: a token's account, or an App with an installation for each owner. */
export interface Identity {
  whoami(): Promise<Account>;
  /** The API as it is reached for this owner's repositories. */
  api(owner: string): Promise<Api>;
  repositories(owner: string): Promise<RepoName[]>;
}

const installationPage = z.object({ repositories: repositoryPage }).transform((page) => page.repositories);
const viewer = z.object({ data: z.object({ viewer: z.object({ login: z.string() }) }) });

/** Every installation token starts so, a workflow's `GITHUB_TOKEN` included. */
export const INSTALLATION_PREFIX = "ghs_";

export function tokenIdentity(site: Site, token: string): Identity {
  const identity = createHash("sha256").update(token).digest("hex");
  const api = createApi(site, { identity, current: async () => token, replace: async () => null }, createAnswerCache());
  const isInstallation = token.startsWith(INSTALLATION_PREFIX);
  return {
    api: async (): Promise<Api> => api,
    async whoami(): Promise<Account> {
      if (!isInstallation) return api.get("/user", {}, account);
      // `GET /user` refuses an installation token, and only GraphQL says whose it is.
      const answer = await api.send(`POST ${site.graphql}`, { query: "{ viewer { login } }" });
      return botAccount(api, parseAnswer(viewer, answer, "GraphQL viewer").data.viewer.login);
    },
    async repositories(owner): Promise<RepoName[]> {
      if (isInstallation) return installedRepositories(api, owner);
      const ofOrganisation = await api
        .list("/orgs/{owner}/repos", { owner }, repositoryPage)
        .catch(onRefusal([404], null));
      // A user's own list leaves out the private repositories that this account was invited to.
      return repositoryNames(ofOrganisation ?? (await api.list("/user/repos", {}, repositoryPage)), owner);
    },
  };
}

/** An App acts as `<slug>[bot]`, whose id is not the App's. */
export function botAccount(api: Api, slug: string): Promise<Account> {
  return api.get("/users/{login}", { login: slug.endsWith("[bot]") ? slug : `${slug}[bot]` }, account);
}

export async function installedRepositories(api: Api, owner: string): Promise<RepoName[]> {
  return repositoryNames(await api.list("/installation/repositories", {}, installationPage), owner);
}
