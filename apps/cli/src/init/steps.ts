import { SettingsError } from "@council/config";
import type { GiteaAdmin } from "@council/forge/gitea/admin";
import { GITEA_SCOPES, LEAST_ROLE, type Part } from "@council/forge/inspect";
import type { RepoName } from "@council/rules";
import { nameList } from "@council/wording";
import pLimit from "p-limit";
import type { Member } from "./members.ts";
import { CALLS_AT_ONCE } from "./survey.ts";

/** One line of the plan, and the work that it stands for. Doing it twice does no harm. */
export interface Step {
  says: string;
  run(): Promise<void>;
}

export interface Scope {
  /** Covered whole, future repositories included. */
  organisations: string[];
  /** Users given as `owner/*`. Gitea has no role for their future repositories. */
  users: string[];
  /** The repositories outside those organisations. */
  singles: RepoName[];
  all: RepoName[];
}

export interface WebhookWish {
  /** Null for no webhook. */
  url: string | null;
  /** Where an earlier run pointed it. */
  earlierUrl: string | null;
  secret: string;
  /** Gitea never shows a secret, so a webhook is kept only if it was made with this one. */
  secretIsInUse: boolean;
}

export async function resolveScope(admin: GiteaAdmin, patterns: string[]): Promise<Scope> {
  const scope: Scope = { organisations: [], users: [], singles: [], all: [] };
  const faults: string[] = [];
  for (const pattern of new Set(patterns)) {
    const [name = "", repo] = pattern.split("/");
    if (repo !== "*" && patterns.includes(`${name}/*`)) continue;
    const owner = repo === "*" ? await admin.owner(name) : null;
    const repos = repo === "*" ? owner?.repos : (await admin.repository(pattern)) && [pattern];
    if (!repos) faults.push(`TIME_REPOS names ${pattern}, which is not on the forge. Correct it with --repos.`);
    if (owner) scope[owner.is === "user" ? "users" : "organisations"].push(name);
    if (owner?.is !== "organisation") scope.singles.push(...(repos ?? []));
    scope.all.push(...(repos ?? []));
  }
  if (faults.length > 0) throw new SettingsError(...faults);
  return scope;
}

/** Also returns the logins that do not exist yet. Each token is saved as soon as it is made. */
export async function accountSteps(
  admin: GiteaAdmin,
  members: Member[],
  adopted: string[],
  save: (values: Record<string, string>) => Promise<void>,
): Promise<{ steps: Step[]; absent: string[] }> {
  const steps: Step[] = [];
  const absent: string[] = [];
  const faults: string[] = [];
  for (const { login, title, part, setting } of members.filter(({ forge }) => forge === null)) {
    const account = await admin.account(login);
    if (account === null) absent.push(login);
    else if (!account.isOurs && !adopted.includes(login)) {
      faults.push(
        `The account ${login} exists, and council init did not create it. Choose other names with --prefix or, if it is yours, add --adopt ${login}.`,
      );
    }
    const token = `${setting} (${GITEA_SCOPES[part].join(", ")})`;
    steps.push({
      says:
        account === null
          ? `Create the account ${login} for ${title}, and its token ${token}.`
          : `${account.isOurs ? "Give" : "Take over and give"} ${login} a new token ${token}. One from an earlier run stops working.`,
      async run(): Promise<void> {
        if (account === null) await admin.createAccount(login, `Council: ${title}`);
        await save({ [setting]: await admin.issueToken(login, GITEA_SCOPES[part]) });
      },
    });
  }
  if (faults.length > 0) throw new SettingsError(...faults);
  return { steps, absent };
}

async function teamSteps(
  admin: GiteaAdmin,
  organisation: string,
  name: string,
  part: Part,
  logins: string[],
): Promise<Step[]> {
  const team = await admin.team(organisation, name);
  if (team?.isOurs === false) {
    throw new SettingsError(
      `${organisation} has a team ${name} that council init did not create. Rename it, or choose other names with --prefix.`,
    );
  }
  const joining = [...new Set(logins)].filter((login) => !team?.members.includes(login));
  if (joining.length === 0) return [];
  const role = LEAST_ROLE[part];
  const says = `Add ${joining.join(", ")} to the ${team ? "" : "new "}team ${organisation}/${name}, which may ${role} every repository there, future ones too.`;
  async function run(): Promise<void> {
    const id = team?.id ?? (await admin.createTeam(organisation, name, role));
    for (const login of joining) await admin.addMember(id, login);
  }
  return [{ says, run }];
}

/** No role is ever lowered. */
export async function roleSteps(
  admin: GiteaAdmin,
  scope: Scope,
  members: Member[],
  absent: string[],
  prefix: string,
): Promise<Step[]> {
  const steps: Step[] = [];
  const clerk = members.filter(({ part }) => part === "clerk").map(({ login }) => login);
  for (const organisation of scope.organisations) {
    steps.push(...(await teamSteps(admin, organisation, `${prefix}clerk`, "clerk", clerk)));
    // The clerk too: it cannot tell who may push while there is a read-only team that it is not in.
    const everyone = members.map(({ login }) => login);
    steps.push(...(await teamSteps(admin, organisation, `${prefix}seats`, "seat", everyone)));
  }
  // A seat that was lent the clerk's token must not bring that account down to a seat's role.
  for (const { login, part } of members.filter((each) => each.part === "clerk" || !clerk.includes(each.login))) {
    const role = LEAST_ROLE[part];
    const holds = await pLimit(CALLS_AT_ONCE).map(
      scope.singles,
      (repo) => !absent.includes(login) && admin.holdsRole(repo, login, role),
    );
    const repos = scope.singles.filter((_, index) => !holds[index]);
    if (repos.length === 0) continue;
    steps.push({
      says: `Let ${login} ${role} ${nameList(repos)}.`,
      async run(): Promise<void> {
        for (const repo of repos) await admin.grant(repo, login, role);
      },
    });
  }
  return steps;
}

export async function webhookSteps(admin: GiteaAdmin, scope: Scope, wish: WebhookWish): Promise<Step[]> {
  const { url: target } = wish;
  const wanted = new Set(target === null ? [] : [...scope.organisations, ...scope.singles]);
  // A repository that had its own webhook loses it once its whole organisation has one.
  const holders = [...scope.organisations, ...scope.all];
  const changes = await pLimit(CALLS_AT_ONCE).map(holders, async (holder) => {
    const ours = (await admin.hooks(holder)).filter(({ url }) => url === target || url === wish.earlierUrl);
    const kept =
      wanted.has(holder) && wish.secretIsInUse
        ? ours.find(({ url, active, missingEvents }) => url === target && active && !missingEvents.some(isEssential))
        : undefined;
    return { holder, adds: wanted.has(holder) && kept === undefined, stale: ours.filter((hook) => hook !== kept) };
  });
  const adding = changes.filter(({ adds }) => adds).map(({ holder }) => holder);
  const clearing = changes.filter(({ stale }) => stale.length > 0);
  const remove: Step = {
    says: `Remove the council's earlier webhook from ${nameList(clearing.map(({ holder }) => holder))}.`,
    async run(): Promise<void> {
      for (const { holder, stale } of clearing) for (const { id } of stale) await admin.removeHook(holder, id);
    },
  };
  const add: Step = {
    says: `Add a webhook to ${nameList(adding)} that delivers to ${target}.`,
    async run(): Promise<void> {
      if (target !== null) for (const holder of adding) await admin.addHook(holder, target, wish.secret);
    },
  };
  return [...(clearing.length > 0 ? [remove] : []), ...(adding.length > 0 ? [add] : [])];
}

/** Forgejo and older Giteas have no status event, and would get a new webhook on every run. */
function isEssential(event: string): boolean {
  return event !== "status";
}
