import { giteaLab, type Lab } from "@council/testkit";
import { describeWith, sharedGitea, uniqueName } from "@council/testkit/availability";
import { type GiteaApi, giteaApi } from "@council/testkit/gitea-api";
import { beforeAll, expect, test } from "vitest";
import { giteaForge } from "./index.ts";

const TEAMS = {
  developers: { "repo.code": "write", "repo.pulls": "write", "repo.issues": "read" },
  readers: { "repo.code": "read", "repo.pulls": "read", "repo.issues": "read" },
  triage: { "repo.code": "read", "repo.pulls": "write", "repo.issues": "write" },
};
const WRITERS = ["owner", "collaborator", "developer"];
const PEOPLE = [...WRITERS, "guest", "reader", "triager", "stranger"];
const MEMBERS = { developers: "developer", readers: "reader", triage: "triager" };

describeWith(["gitea"], "who may write on Gitea", () => {
  const people = {};
  let lab: Lab, admin: GiteaApi;

  beforeAll(async () => {
    lab = giteaLab(sharedGitea());
    admin = giteaApi(lab.url, `token ${sharedGitea().admin.token}`);
    for (const name of PEOPLE) people[name] = await lab.createUser(uniqueName(name), "person");
  });

  async function ask(repo, clerk) {
    const forge = giteaForge({ url: lab.url, credential: { kind: "token", token: clerk.token } });
    const accounts = Object.values(people).map(({ id, login }) => ({ id, login, bot: false }));
    const names = (found) => found.map(({ login }) => login.split("-")[0]);
    return {
      writers: names(await forge.writers(repo, accounts)),
      unconfirmed: names(await forge.unconfirmedWriters(repo, accounts)),
    };
  }

  async function organisation({ teams, clerkRole = "write", clerkTeams = [] }) {
    const clerk = await lab.createUser(uniqueName("clerk"), "clerk");
    const owner = uniqueName("org");
    const repo = `${owner}/app`;
    await admin("POST", "/orgs", { username: owner });
    await admin("POST", `/orgs/${owner}/repos`, { name: "app", private: true });
    const ids = { owners: (await admin("GET", `/orgs/${owner}/teams`))[0].id };
    const join = (team, user) => admin("PUT", `/teams/${ids[team]}/members/${user.login}`);
    for (const name of teams) {
      const team = { name, permission: "read", units_map: TEAMS[name], includes_all_repositories: true };
      ids[name] = (await admin("POST", `/orgs/${owner}/teams`, team)).id;
      await join(name, people[MEMBERS[name]]);
    }
    await join("owners", people.owner);
    for (const team of clerkTeams) await join(team, clerk);
    const grant = (user, permission) => admin("PUT", `/repos/${repo}/collaborators/${user.login}`, { permission });
    await grant(clerk, clerkRole);
    await grant(people.collaborator, "write");
    await grant(people.guest, "read");
    return { join, ask: () => ask(repo, clerk) };
  }

  test("where every team writes code, write access is all that the clerk needs", async () => {
    const { ask } = await organisation({ teams: ["developers"] });

    expect(await ask()).toEqual({ writers: WRITERS, unconfirmed: [] });
  });

  test("beside a team that cannot push, a clerk outside it confirms only owners, and never a reader", async () => {
    const { ask } = await organisation({ teams: Object.keys(TEAMS) });

    expect(await ask()).toEqual({
      writers: ["owner"],
      unconfirmed: ["collaborator", "developer", "reader", "triager"],
    });
  });

  test("a clerk in the teams that cannot push tells their members from the writers", async () => {
    const { ask } = await organisation({ teams: Object.keys(TEAMS), clerkTeams: ["readers", "triage"] });

    expect((await ask()).writers).toEqual(WRITERS);
  });

  test("an admin clerk confirms collaborators, but is told nothing of teams", async () => {
    const { ask } = await organisation({ teams: Object.keys(TEAMS), clerkRole: "admin" });

    expect((await ask()).writers).toEqual(["owner", "collaborator"]);
  });

  test("a clerk that owns the organisation is sure of everybody, even of writers who are in a read team too", async () => {
    const { ask, join } = await organisation({ teams: Object.keys(TEAMS), clerkTeams: ["owners"] });
    for (const name of [...WRITERS, "guest"]) await join("readers", people[name]);

    expect(await ask()).toEqual({ writers: WRITERS, unconfirmed: [] });
  });

  test("a personal repository's writers are its owner and those they let push", async () => {
    const clerk = await lab.createUser(uniqueName("clerk"), "clerk");
    const repo = `${people.owner.login}/app`;
    await admin("POST", `/admin/users/${people.owner.login}/repos`, { name: "app", private: true });
    for (const [user, permission] of [
      [clerk, "write"],
      [people.collaborator, "write"],
      [people.guest, "read"],
    ]) {
      await admin("PUT", `/repos/${repo}/collaborators/${user.login}`, { permission });
    }

    expect(await ask(repo, clerk)).toEqual({ writers: ["owner", "collaborator"], unconfirmed: [] });
  });
});
