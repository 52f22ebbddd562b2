import { z } from "zod";
import { onRefusal, toForgeError } from "../client.ts";
import type { ForgeOptions } from "../forge.ts";
import {
  GITHUB_PERMISSIONS,
  type Inspector,
  type Part,
  type Protection,
  type RepoFacts,
  reaches,
  roleOf,
} from "../inspect.ts";
import { type AppCredential, appOctokit, readInstallations } from "./app.ts";
import { INSTALLATION_PREFIX } from "./identity.ts";
import { repoApi } from "./repo-api.ts";
import { signIn } from "./sign-in.ts";
import { createOctokit, type Site } from "./transport.ts";

const repository = z.object({
  default_branch: z.string(),
  archived: z.boolean(),
  permissions: z.object({ admin: z.boolean(), push: z.boolean() }).optional(),
});
const branch = z.object({ protected: z.boolean() });
const installations = z.array(
  z.object({
    account: z.object({ login: z.string().optional() }).nullable(),
    permissions: z.record(z.string(), z.string()),
  }),
);

async function missingPermissions(
  site: Site,
  credential: AppCredential,
  part: Part,
  owners: string[],
): Promise<string[]> {
  const rows = await readInstallations(appOctokit(site, credential), installations);
  const inUse = rows.filter(({ account }) => owners.includes(account?.login?.toLowerCase() ?? ""));
  return Object.entries(GITHUB_PERMISSIONS[part])
    .filter(([name, level]) => inUse.some(({ permissions }) => !reaches(permissions[name], level)))
    .map(([name, level]) => `${name}: ${level}`);
}

/** Only a classic token is told its scopes. */
async function missingScopes(site: Site, token: string): Promise<string[] | null> {
  if (token.startsWith(INSTALLATION_PREFIX)) return null;
  const request = { headers: { authorization: `token ${token}` } };
  const scopes = (await createOctokit(site, "inspector", {}).request("GET /user", request)).headers["x-oauth-scopes"];
  if (scopes === undefined) return null;
  return scopes.split(/,\s*/).some((scope) => scope === "repo" || scope === "public_repo") ? [] : ["repo"];
}

export function githubInspector(options: ForgeOptions): Inspector {
  const { credential } = options;
  const { site, identity } = signIn(options);
  const at = repoApi(identity);
  const isApp = credential.kind === "app";
  const hasRole = !isApp && !credential.token.startsWith(INSTALLATION_PREFIX);
  return {
    missingRights: (part, owners): Promise<string[] | null> =>
      (isApp ? missingPermissions(site, credential, part, owners) : missingScopes(site, credential.token)).catch(
        (error: unknown) => Promise.reject(toForgeError(error)),
      ),
    async repository(repo): Promise<RepoFacts | null> {
      const row = await at(repo)
        .then((api) => api.get("", {}, repository))
        .catch(onRefusal([404], null));
      if (row === null) return null;
      const role = hasRole && row.permissions ? roleOf(row.permissions) : null;
      return { role, defaultBranch: row.default_branch, obstacle: row.archived ? "is archived" : null };
    },
    // The rest of a branch's protection, and all webhooks, are shown only to administrators, which no clerk should be.
    async protection(repo, name): Promise<Protection | null> {
      const row = await (await at(repo)).get("/branches/{name}", { name }, branch);
      return row.protected ? { requiredApprovals: null, mayMerge: null, blocksOnObjection: null } : null;
    },
    webhooks: async (): ReturnType<Inspector["webhooks"]> => ({ hooks: [], whole: false }),
  };
}
