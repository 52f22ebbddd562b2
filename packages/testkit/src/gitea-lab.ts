import type { Sha } from "@council/rules";
import pLimit from "p-limit";
import type { GiteaAccess } from "./gitea.ts";
import { createToken, type GiteaApi, giteaApi } from "./gitea-api.ts";
import { giteaLabPull } from "./gitea-lab-pull.ts";
import type { Files, Lab, LabPull, LabRepo, LabUser, Protection } from "./lab.ts";
import { labGit } from "./lab-git.ts";
import { waitUntil } from "./programs-lifetime.ts";

/** The scopes that docs/gitea.md asks for, so that every test checks that they are enough. */
const SCOPES = {
  seat: ["write:repository", "read:user"],
  clerk: ["write:repository", "write:issue", "read:user", "read:organization"],
  person: ["write:repository", "write:issue", "read:user"],
};

export function giteaLab(gitea: GiteaAccess): Lab {
  const admin = giteaApi(gitea.url, `token ${gitea.admin.token}`);
  const organisations = new Map<string, Promise<unknown>>();

  async function createUser(login: string, part: keyof typeof SCOPES): Promise<LabUser> {
    const { id } = await admin<{ id: number }>("POST", "/admin/users", {
      username: login,
      email: `${login}@example.invalid`,
      password: gitea.admin.password,
      must_change_password: false,
    });
    return { id, login, token: await createToken(gitea.url, gitea.admin, login, SCOPES[part]) };
  }

  async function ensureOrganisation(name: string): Promise<void> {
    if (!organisations.has(name)) {
      // Another lab on the same Gitea may have made it already.
      const existing = (error: unknown): Promise<unknown> =>
        admin("GET", `/orgs/${name}`).catch(() => Promise.reject(error));
      organisations.set(name, admin("POST", "/orgs", { username: name }).catch(existing));
    }
    await organisations.get(name);
  }

  async function createRepo(fullName: string, options: { files?: Files; public?: boolean } = {}): Promise<LabRepo> {
    const [owner = "", name] = fullName.split("/");
    await ensureOrganisation(owner);
    await admin("POST", `/orgs/${owner}/repos`, { name, private: !options.public, default_branch: "main" });
    const repo = await labRepo(gitea, admin, fullName);
    await repo.commit("main", options.files ?? { "README.md": `# ${name}\n` });
    // Gitea notes the first push in the background, and refuses pull requests until it has.
    await waitUntil(
      `${fullName} to have a commit`,
      async () => !(await admin<{ empty: boolean }>("GET", `/repos/${fullName}`)).empty,
    );
    return repo;
  }

  return { kind: "gitea", url: gitea.url, createUser, createRepo };
}

async function labRepo(gitea: GiteaAccess, admin: GiteaApi, name: string): Promise<LabRepo> {
  const path = `/repos/${name}`;
  const as = (user: LabUser): GiteaApi => giteaApi(gitea.url, `token ${user.token}`);
  const oneAtATime = pLimit(1);

  /** Gitea would make a second label of the same name. */
  function labelId(label: string): Promise<number> {
    return oneAtATime(async () => {
      const labels = await admin<{ id: number; name: string }[]>("GET", `${path}/labels`);
      const known = labels.find((each) => each.name === label);
      return (known ?? (await admin<{ id: number }>("POST", `${path}/labels`, { name: label, color: "#cccccc" }))).id;
    });
  }

  return {
    name,
    ...(await labGit({ url: `${gitea.url}/${name}.git`, authorization: `token ${gitea.admin.token}` })),
    async grant(user, role): Promise<void> {
      await admin("PUT", `${path}/collaborators/${user.login}`, { permission: role });
    },
    async addWebhook(url, secret): Promise<void> {
      const config = { url, secret, content_type: "json" };
      await admin("POST", `${path}/hooks`, { type: "gitea", active: true, events: ["pull_request", "status"], config });
    },
    async protect(branch, protection): Promise<void> {
      const rules = await admin<{ rule_name: string }[]>("GET", `${path}/branch_protections`);
      await (rules.some((rule) => rule.rule_name === branch)
        ? admin("PATCH", `${path}/branch_protections/${encodeURIComponent(branch)}`, protectionRule(protection))
        : admin("POST", `${path}/branch_protections`, { rule_name: branch, ...protectionRule(protection) }));
    },
    async setCheck(head: Sha, context, state): Promise<void> {
      await admin("POST", `${path}/statuses/${head}`, { context, state });
    },
    async openIssue(by, title, body): Promise<number> {
      return (await as(by)<{ number: number }>("POST", `${path}/issues`, { title, body })).number;
    },
    async openPull(by, { branch, base = "main", title = `Change ${branch}`, body = "" }): Promise<LabPull> {
      const { number } = await as(by)<{ number: number }>("POST", `${path}/pulls`, { head: branch, base, title, body });
      const url = `${gitea.url}/${name}/pulls/${number}`;
      return { number, url, branch, ...giteaLabPull({ admin, as, labelId, path }, number) };
    },
  };
}

function protectionRule(protection: Protection): object {
  const { requiredChecks = [], requiredApprovals = 0, blockOnObjection = false, upToDate = false } = protection;
  return {
    // So that a test can still move the branch.
    enable_push: true,
    enable_status_check: requiredChecks.length > 0,
    status_check_contexts: requiredChecks,
    required_approvals: requiredApprovals,
    block_on_rejected_reviews: blockOnObjection,
    block_on_outdated_branch: upToDate,
  };
}
