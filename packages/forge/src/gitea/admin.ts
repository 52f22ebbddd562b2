import { randomBytes } from "node:crypto";
import type { RepoName } from "@council/rules";
import { z } from "zod";
import { onRefusal, parseAnswer } from "../client.ts";
import type { ForgeReader } from "../forge.ts";
import { type Inspector, type Role, reaches, type Webhook } from "../inspect.ts";
import { escaped, giteaApi, repoPath } from "./api.ts";
import { giteaInspector, hooksPath, readHooks } from "./inspect.ts";
import { wholeList } from "./lists.ts";
import { giteaPulls } from "./pulls.ts";
import { giteaRepositories } from "./repositories.ts";
import { accountRow } from "./rows.ts";
import { giteaStatuses } from "./statuses.ts";
import { giteaWriters } from "./writers.ts";

/**
 * Kept as an account's authentication name, which a local account does not use and only an admin can set. Anyone who
 * may register could copy a name, an address or a biography.
 */
const MARK = "created by council init";
const TOKEN_NAME = "council";
const TEAM_UNITS = ["repo.code", "repo.issues", "repo.pulls"];

const userRow = z
  .object({ is_admin: z.boolean(), source_id: z.number(), login_name: z.string() })
  .transform((row) => ({ isAdmin: row.is_admin, isOurs: row.source_id === 0 && row.login_name === MARK }));
const teamRow = z.object({ id: z.number(), name: z.string(), description: z.string() });
const repositoryRow = z.object({ id: z.number(), full_name: z.string().toLowerCase(), archived: z.boolean() });

export type Owner = { is: "organisation" | "user"; repos: RepoName[] };
export type Team = { id: number; isOurs: boolean; members: string[] };

/** Gitea or Forgejo as its administrator sees it. Logins are in lower case. */
export interface GiteaAdmin extends Inspector, Pick<ForgeReader, "openPulls" | "writers" | "checks" | "branch"> {
  self(): Promise<{ isAdmin: boolean }>;
  account(login: string): Promise<{ isAdmin: boolean; isOurs: boolean } | null>;
  createAccount(login: string, fullName: string): Promise<void>;
  /** Revokes the token that an earlier call made. */
  issueToken(login: string, scopes: string[]): Promise<string>;
  owner(name: string): Promise<Owner | null>;
  holdsRole(repo: RepoName, login: string, role: Role): Promise<boolean>;
  grant(repo: RepoName, login: string, role: Role): Promise<void>;
  team(organisation: string, name: string): Promise<Team | null>;
  /** A team on every repository of the organisation, future ones included. */
  createTeam(organisation: string, name: string, role: Role): Promise<number>;
  addMember(team: number, login: string): Promise<void>;
  /** `holder` is `owner/name` for a repository, or an organisation's name. */
  hooks(holder: string): Promise<Webhook[]>;
  addHook(holder: string, url: string, secret: string): Promise<void>;
  removeHook(holder: string, id: number): Promise<void>;
}

/** Gitea makes tokens only for a caller who signs in this way. An access token will do as the password. */
export function giteaAdmin(url: string, login: string, password: string): GiteaAdmin {
  const token = Buffer.from(`${login}:${password}`).toString("base64");
  const api = giteaApi({ url, credential: { kind: "token", token } }, "Basic");
  const exists = (path: string): Promise<boolean> =>
    api.get(path, z.unknown()).then(() => true, onRefusal([404], false));
  const userPath = (name: string): string => `/users/${escaped(name)}`;
  const collaboratorPath = (repo: RepoName, name: string): string => `${repoPath(repo)}/collaborators/${escaped(name)}`;

  return {
    ...giteaInspector(api),
    openPulls: giteaPulls(api).openPulls,
    writers: giteaWriters(api).writers,
    checks: giteaStatuses(api).checks,
    branch: giteaRepositories(api).branch,
    self: () => api.get("/user", userRow),
    account: (name) => api.get(userPath(name), userRow).catch(onRefusal([404], null)),
    async createAccount(name, fullName): Promise<void> {
      await api.send("POST", "/admin/users", {
        username: name,
        full_name: fullName,
        email: `${name}@council.invalid`,
        // Nobody keeps it. Its ending meets any rule that a server has for the kinds of character.
        password: `${randomBytes(32).toString("base64url")}aZ9!`,
        must_change_password: false,
        login_name: MARK,
      });
    },
    async issueToken(name, scopes): Promise<string> {
      const path = `${userPath(name)}/tokens`;
      await api.send("DELETE", `${path}/${TOKEN_NAME}`).catch(onRefusal([404], null));
      const answer = await api.send("POST", path, { name: TOKEN_NAME, scopes });
      return parseAnswer(z.object({ sha1: z.string() }), answer, `POST ${path}`).sha1;
    },
    async owner(name): Promise<Owner | null> {
      if (!(await exists(userPath(name)))) return null;
      const rows = await wholeList(api, `${userPath(name)}/repos`, repositoryRow);
      const repos = rows.filter((row) => !row.archived).map((row) => row.full_name);
      return { is: (await exists(`/orgs/${escaped(name)}`)) ? "organisation" : "user", repos };
    },
    async holdsRole(repo, name, role): Promise<boolean> {
      const path = collaboratorPath(repo, name);
      const { permission } = await api.get(`${path}/permission`, z.object({ permission: z.string() }));
      // Everyone may read a public repository, but only until it is made private.
      return reaches(permission, role) && (permission !== "read" || exists(path));
    },
    async grant(repo, name, role): Promise<void> {
      await api.send("PUT", collaboratorPath(repo, name), { permission: role });
    },
    async team(organisation, name): Promise<Team | null> {
      const teams = await wholeList(api, `/orgs/${escaped(organisation)}/teams`, teamRow);
      const team = teams.find((each) => each.name.toLowerCase() === name);
      if (team === undefined) return null;
      const members = await wholeList(api, `/teams/${team.id}/members`, accountRow);
      return {
        id: team.id,
        isOurs: team.description === MARK,
        members: members.map((each) => each.login.toLowerCase()),
      };
    },
    async createTeam(organisation, name, role): Promise<number> {
      const path = `/orgs/${escaped(organisation)}/teams`;
      const answer = await api.send("POST", path, {
        name,
        description: MARK,
        permission: role,
        includes_all_repositories: true,
        units_map: Object.fromEntries(TEAM_UNITS.map((unit) => [unit, role])),
      });
      return parseAnswer(teamRow, answer, `POST ${path}`).id;
    },
    async addMember(team, name): Promise<void> {
      await api.send("PUT", `/teams/${team}/members/${escaped(name)}`);
    },
    hooks: (holder) => readHooks(api, holder),
    async addHook(holder, target, secret): Promise<void> {
      const config = { url: target, secret, content_type: "json" };
      const events = ["pull_request", "status"];
      await api.send("POST", hooksPath(holder), { type: "gitea", active: true, events, config });
    },
    async removeHook(holder, id): Promise<void> {
      await api.send("DELETE", `${hooksPath(holder)}/${id}`);
    },
  };
}
