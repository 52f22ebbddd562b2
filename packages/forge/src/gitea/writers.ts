import type { Account, RepoName } from "@council/rules";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import type { Forge } from "../forge.ts";
import { escaped, type GiteaApi, repoPath } from "./api.ts";
import { wholeList } from "./lists.ts";
import { accountRow } from "./rows.ts";

const NOT_SHOWN = [403, 404];
const NOT_AN_ORGANISATION = 405;
const MANAGING = ["admin", "owner"];
const WRITING = ["write", ...MANAGING];

const teamRow = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullable(),
});

type Team = z.output<typeof teamRow>;
type Standing = "writer" | "not-a-writer" | "unconfirmed";

/** A team with the ids of its members, where this identity may see them. */
type Roster = Team & { members: Set<number> | null };

/**
 * No one call says who may push. The assignees are every writer, but also the members of teams that may only read or
 * only write issues. The permission call is for admins alone, and says `none` of a team that has its rights unit by
 * unit. So an assignee is a writer where every team writes code, and otherwise only on further proof.
 */
export function giteaWriters(api: GiteaApi): Required<Pick<Forge, "writers" | "unconfirmedWriters">> {
  /** Null where the list is withheld, or lacks the owners, who are on every whole one. */
  async function teamsOf(repo: RepoName): Promise<Team[] | null> {
    const teams = await api
      .get(`${repoPath(repo)}/teams`, teamRow.array())
      .catch(onRefusal([NOT_AN_ORGANISATION], "personal"))
      .catch(onRefusal(NOT_SHOWN, null));
    if (teams === "personal") return [];
    return teams?.some((team) => team.permission === "owner") ? teams : null;
  }

  /** Only a team's own members and the organisation's owners are shown who is in it. */
  async function rosterOf(team: Team): Promise<Roster> {
    const members = await wholeList(api, `/teams/${team.id}/members`, accountRow).catch(onRefusal(NOT_SHOWN, null));
    return { ...team, members: members && new Set(members.map(({ id }) => id)) };
  }

  function permissionOf(repo: RepoName, account: Account): Promise<string | null> {
    return api
      .get(`${repoPath(repo)}/collaborators/${escaped(account.login)}/permission`, z.object({ permission: z.string() }))
      .then(({ permission }) => permission, onRefusal(NOT_SHOWN, null));
  }

  function ownsOrganisation(repo: RepoName, account: Account): Promise<boolean> {
    const path = `/users/${escaped(account.login)}/orgs/${escaped(repo.slice(0, repo.indexOf("/")))}/permissions`;
    return api.get(path, z.object({ is_owner: z.boolean() })).then((row) => row.is_owner, onRefusal(NOT_SHOWN, false));
  }

  async function standingOf(repo: RepoName, assignee: Account, rosters: Roster[] | null): Promise<Standing> {
    const isIn = (roster: Roster): boolean => roster.members?.has(assignee.id) ?? false;
    const mayBeIn = (roster: Roster): boolean => roster.members === null || isIn(roster);
    const doubts = rosters?.filter((roster) => !writesCode(roster) && mayBeIn(roster));
    if (doubts?.length === 0 || rosters?.some((roster) => writesCode(roster) && isIn(roster))) return "writer";
    const permission = await permissionOf(repo, assignee);
    // A team from an older Gitea can be at the level `write` for issues alone.
    const proofs = doubts?.every((team) => team.permission !== "write") ? WRITING : MANAGING;
    if (proofs.includes(permission ?? "") || (await ownsOrganisation(repo, assignee))) return "writer";
    const seenWhole =
      permission !== null && permission !== "write" && rosters?.every(({ members }) => members !== null);
    return seenWhole ? "not-a-writer" : "unconfirmed";
  }

  async function withStanding(wanted: Standing, repo: RepoName, accounts?: Account[]): Promise<Account[]> {
    if (accounts?.length === 0) return [];
    const [assignees, teams] = await Promise.all([
      api.get(`${repoPath(repo)}/assignees`, accountRow.array()),
      teamsOf(repo),
    ]);
    const byId = new Map(assignees.map((assignee) => [assignee.id, assignee]));
    const asked = (accounts ?? assignees).filter(({ id }) => byId.has(id));
    if (asked.length === 0 || teams?.every(writesCode)) return wanted === "writer" ? asked : [];
    const rosters = teams && (await Promise.all(teams.map(rosterOf)));
    const found: Account[] = [];
    for (const account of asked) {
      // The login is the forge's current one, since the caller's may have passed to somebody else.
      if ((await standingOf(repo, byId.get(account.id) ?? account, rosters)) === wanted) found.push(account);
    }
    return found;
  }

  return {
    writers: (repo, accounts): Promise<Account[]> => withStanding("writer", repo, accounts),
    unconfirmedWriters: (repo, accounts): Promise<Account[]> => withStanding("unconfirmed", repo, accounts),
  };
}

function writesCode(team: Team): boolean {
  return MANAGING.includes(team.permission) || WRITING.includes(team.units_map?.["repo.code"] ?? "");
}
