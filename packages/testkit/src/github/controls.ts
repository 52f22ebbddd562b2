import { createPublicKey, generateKeyPair } from "node:crypto";
import { promisify } from "node:util";
import type { Sha } from "@council/rules";
import type { LabUser } from "../lab.ts";
import { ACTIONS_LOGIN, issueToken, PERMISSIONS } from "./access.ts";
import type { Failure, LoggedRequest, RateLimit, Traffic } from "./api.ts";
import { setCheckRun } from "./checks.ts";
import { retarget } from "./pulls.ts";
import {
  type App,
  addUser,
  type CheckRun,
  type CheckSuite,
  found,
  type Permissions,
  type Pull,
  type Repo,
  type Ruleset,
  repoNamed,
  type World,
} from "./state.ts";

export interface LabApp {
  appId: string;
  /** A PKCS #1 PEM, as GitHub hands it out. */
  privateKey: string;
  /** The id and login of the App's `[bot]` account. */
  id: number;
  login: string;
}

/** What only GitHub has. A repository is given as `owner/name`, and a pull request by its number. */
export interface GitHubControls {
  /** An App with the least permissions that its part needs, plus `more`, installed on `repos`. */
  createApp(slug: string, part: "seat" | "clerk", repos: string[], more?: Permissions): Promise<LabApp>;
  installApp(app: LabApp, repo: string): void;
  /** Every installation token issued so far stops working, for git too. */
  expireTokens(app: LabApp): void;
  /** The `GITHUB_TOKEN` of a workflow in this repository, with a clerk's permissions. */
  createActionsToken(repo: string): LabUser;
  /** Points every approval's `commit_id` at the current head, as GitHub does after some pushes. */
  moveApprovals(repo: string, pull: number): void;
  /** Runs of one name in different suites stand side by side. */
  setCheckRun(repo: string, head: Sha, name: string, state: CheckRun["state"], suite?: number): void;
  /** Replaces the commit's suite of that App. It sends no webhook. */
  setCheckSuite(repo: string, head: Sha, app: string, state: CheckSuite["state"]): void;
  setRuleset(repo: string, branch: string, ruleset: Ruleset): void;
  configure(repo: string, settings: Partial<Pick<Repo, "mergeMethods" | "archived">>): void;
  /** Every review with an inline comment gets a 422. */
  refuseAnchors(repo: string): void;
  /** Only these logins, and administrators, may dismiss a review. */
  restrictDismissals(repo: string, logins: string[]): void;
  /** Makes a stack of these pull requests, bottom first. */
  stack(repo: string, pulls: number[]): void;
  /** Changes the base as GitHub does by itself, when the old base is merged and deleted. */
  retargetAutomatically(repo: string, pull: number, base: string): void;
  rateLimit(limit: RateLimit): void;
  /** Fails the next request that matches, once. */
  failNext(failure: Failure): void;
  /** Every API request answered so far, oldest first. */
  requests(): LoggedRequest[];
}

export function githubControls(world: World, traffic: Traffic): GitHubControls {
  function pullNumbered(repo: string, number: number): Pull {
    return found(repoNamed(world, repo).pulls.get(number));
  }

  function install(app: App, name: string): void {
    const repo = repoNamed(world, name);
    // An App's approval counts for branch protection only if it may write contents.
    repo.roles.set(app.bot, app.permissions.contents === "write" ? "write" : "read");
    if (![...app.installations.values()].includes(repo.owner)) app.installations.set(world.nextId(), repo.owner);
  }

  return {
    async createApp(slug, part, repos, more = {}): Promise<LabApp> {
      const { privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
      const pem = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
      const app: App = {
        id: world.nextId(),
        slug,
        bot: addUser(world, `${slug}[bot]`, "Bot"),
        publicKey: createPublicKey(pem),
        permissions: { ...PERMISSIONS[part], ...more },
        installations: new Map(),
      };
      world.apps.set(app.id, app);
      for (const repo of repos) install(app, repo);
      return { appId: String(app.id), privateKey: pem, id: app.bot.id, login: app.bot.login };
    },
    installApp(app, repo): void {
      install(found(world.apps.get(Number(app.appId))), repo);
    },
    expireTokens(app): void {
      for (const token of world.tokens.values()) if (token.user.id === app.id) token.expiresAt = 0;
    },
    createActionsToken(name): LabUser {
      const repo = repoNamed(world, name);
      const bot = world.users.get(ACTIONS_LOGIN) ?? addUser(world, ACTIONS_LOGIN, "Bot");
      repo.roles.set(bot, "write");
      return { id: bot.id, login: bot.login, token: issueToken(world, bot, PERMISSIONS.clerk, repo.owner)[0] };
    },
    moveApprovals(repo, number): void {
      const pull = pullNumbered(repo, number);
      for (const review of pull.reviews) if (review.state === "APPROVED") review.commit = pull.head;
    },
    setCheckRun(repo, head, name, state, suite = 1): void {
      setCheckRun(world, repoNamed(world, repo), head, { name, state, suite });
    },
    setCheckSuite(repo, head, app, state): void {
      const { checkSuites } = repoNamed(world, repo);
      const others = checkSuites.get(head)?.filter((suite) => suite.app !== app) ?? [];
      checkSuites.set(head, [...others, { id: world.nextId(), app, state }]);
    },
    setRuleset(repo, branch, ruleset): void {
      repoNamed(world, repo).rulesets.set(branch, ruleset);
    },
    configure(repo, settings): void {
      Object.assign(repoNamed(world, repo), settings);
    },
    refuseAnchors(repo): void {
      repoNamed(world, repo).refusesAnchors = true;
    },
    restrictDismissals(repo, logins): void {
      repoNamed(world, repo).dismissers = logins;
    },
    stack(repo, numbers): void {
      const pulls = numbers.map((number) => pullNumbered(repo, number));
      const { base } = found(pulls[0]);
      for (const [index, pull] of pulls.entries()) pull.stack = { base, position: index + 1, size: pulls.length };
    },
    retargetAutomatically(repo, number, base): void {
      retarget(world, pullNumbered(repo, number), world.admin, base, "automatic_base_change_succeeded");
    },
    rateLimit(limit): void {
      traffic.limits.push({ ...limit, until: Date.now() + limit.seconds * 1000 });
    },
    failNext(failure): void {
      traffic.failures.push(failure);
    },
    requests: (): LoggedRequest[] => [...traffic.requests],
  };
}
