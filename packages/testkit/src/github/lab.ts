import { join } from "node:path";
import { STATUS_CONTEXT } from "@council/rules";
import type { Lab, LabPull, LabRepo, LabReview, LabUser, Seen } from "../lab.ts";
import { labGit } from "../lab-git.ts";
import { issueToken, PERMISSIONS } from "./access.ts";
import { addStatus } from "./checks.ts";
import { createBareRepo } from "./git.ts";
import { addComment, openIssue, setLabel } from "./issues.ts";
import { pageUrl } from "./pull-shapes.ts";
import { openPull, retarget, setDraft, setState } from "./pulls.ts";
import { addReview, dismissReview } from "./reviews.ts";
import { addUser, found, type Pull, type Repo, roleOf, type User, userNamed, type World } from "./state.ts";

const EVENTS = { approve: "APPROVE", object: "REQUEST_CHANGES", comment: "COMMENT" } as const;
const STATES = { APPROVED: "approve", CHANGES_REQUESTED: "object", COMMENTED: "comment" } as const;

/** The lab meets the same refusals as the API, without the round trip. Only its git goes over HTTP. */
export function githubLab(world: World): Lab {
  const [adminToken] = issueToken(world, world.admin, PERMISSIONS.person, null);
  const authorization = `Basic ${btoa(`${world.admin.login}:${adminToken}`)}`;
  return {
    kind: "github",
    url: world.url,
    async createUser(login, part): Promise<LabUser> {
      const user = addUser(world, login, "User");
      return { id: user.id, login, token: issueToken(world, user, PERMISSIONS[part], null)[0] };
    },
    async createRepo(fullName, options = {}): Promise<LabRepo> {
      const repo = addRepo(world, fullName, options.public ?? false);
      const git = await labGit({ url: `${world.url}/${fullName}.git`, authorization });
      await git.commit("main", options.files ?? { "README.md": `# ${fullName.split("/")[1]}\n` });
      return { ...git, ...labRepo(world, repo) };
    },
  };
}

function addRepo(world: World, fullName: string, isPublic: boolean): Repo {
  if (world.repos.has(fullName.toLowerCase())) throw new Error(`${fullName} exists already`);
  const [owner = ""] = fullName.split("/");
  const id = world.nextId();
  const repo: Repo = {
    id,
    fullName,
    owner: world.users.get(owner.toLowerCase()) ?? addUser(world, owner, "Organization"),
    public: isPublic,
    archived: false,
    git: createBareRepo(join(world.directory, `${id}.git`)),
    roles: new Map([[world.admin, "admin"]]),
    issues: new Map(),
    pulls: new Map(),
    openByBranch: new Map(),
    comments: new Map(),
    labels: new Map(),
    statuses: new Map(),
    checkRuns: new Map(),
    checkSuites: new Map(),
    protections: new Map(),
    rulesets: new Map(),
    mergeMethods: ["merge", "squash", "rebase"],
    dismissers: null,
    refusesAnchors: false,
    webhooks: [],
  };
  world.repos.set(fullName.toLowerCase(), repo);
  world.reposById.set(id, repo);
  return repo;
}

function visitor(world: World, repo: Repo, by: LabUser): User {
  const user = userNamed(world, by.login);
  if (roleOf(repo, user) === "none") throw new Error(`${by.login} cannot see ${repo.fullName}`);
  return user;
}

function labRepo(world: World, repo: Repo): Omit<LabRepo, "commit" | "reset" | "tip"> {
  return {
    name: repo.fullName,
    async grant(user, role): Promise<void> {
      repo.roles.set(userNamed(world, user.login), role);
    },
    async addWebhook(url, secret): Promise<void> {
      repo.webhooks.push({ url, secret });
    },
    async protect(branch, protection): Promise<void> {
      repo.protections.set(branch, protection);
    },
    async setCheck(head, context, state): Promise<void> {
      addStatus(world, repo, head, { user: world.admin, context, state, description: null, url: null });
    },
    async openIssue(by, title, body): Promise<number> {
      return openIssue(world, repo, visitor(world, repo, by), title, body).number;
    },
    async openPull(by, { branch, base = "main", title = `Change ${branch}`, body = "" }): Promise<LabPull> {
      return labPull(world, openPull(world, repo, visitor(world, repo, by), { branch, base, title, body }));
    },
  };
}

function labPull(world: World, pull: Pull): LabPull {
  const { repo } = pull;
  return {
    number: pull.number,
    url: pageUrl(world, pull),
    branch: pull.branch,
    async view(): Seen<"view"> {
      const labels = [...pull.labels].map((label) => label.name);
      return { state: pull.mergeCommit ? "merged" : pull.state, head: pull.head, base: pull.base, labels };
    },
    async reviews(): Promise<LabReview[]> {
      return pull.reviews.flatMap(({ id, user, state, dismissed, commit, body }) =>
        state === "PENDING" ? [] : [{ id, login: user.login, state: STATES[state], dismissed, commit, body }],
      );
    },
    async inlineComments(): Seen<"inlineComments"> {
      return pull.reviews.flatMap(({ user, comments }) => comments.map((each) => ({ login: user.login, ...each })));
    },
    async comments(): Seen<"comments"> {
      return pull.comments.map(({ id, user, body }) => ({ id, login: user.login, body }));
    },
    async reactions(commentId): Promise<string[]> {
      return found(repo.comments.get(commentId)).reactions.map(({ user }) => user.login);
    },
    async statuses(): Seen<"statuses"> {
      return (repo.statuses.get(pull.head) ?? [])
        .filter((status) => status.context === STATUS_CONTEXT)
        .map(({ state, description }) => ({ state, description: description ?? "" }));
    },
    async review(by, state, body = "Reviewed."): Promise<number> {
      return (await addReview(world, pull, visitor(world, repo, by), { event: EVENTS[state], body })).id;
    },
    async dismiss(reviewId): Promise<void> {
      dismissReview(world, pull, world.admin, reviewId);
    },
    async comment(by, body): Promise<number> {
      return addComment(world, pull, visitor(world, repo, by), body).id;
    },
    async label(name, wanted): Promise<void> {
      setLabel(world, pull, world.admin, name, wanted);
    },
    edit({ base, draft, state }): Promise<void> {
      return repo.git.inTurn(async () => {
        if (base !== undefined) retarget(world, pull, world.admin, base);
        if (draft !== undefined) setDraft(world, pull, world.admin, draft);
        if (state !== undefined) setState(world, pull, world.admin, state);
      });
    },
  };
}
