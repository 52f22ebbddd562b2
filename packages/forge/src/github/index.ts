import type { Account, Sha } from "@council/rules";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import { type Forge, ForgeError, type ForgeOptions, type ForgeReader, type ForgeWriter } from "../forge.ts";
import { author, text } from "./answers.ts";
import type { Api } from "./api.ts";
import { readBranch } from "./branch.ts";
import { readChecks } from "./checks.ts";
import type { Identity } from "./identity.ts";
import { merge, updateBranch } from "./merge.ts";
import { dismissReview, ensureLabel, fitBody, postReview, postStatus } from "./posts.ts";
import { readComments, readOpenPulls, readPull, readReviews, readTimeline, toPull } from "./pulls.ts";
import { type RepoApi, repoApi } from "./repo-api.ts";
import { signIn } from "./sign-in.ts";

const ACKNOWLEDGEMENT = "eyes";

const issue = z.object({ title: z.string(), body: text });
const contents = z.union([
  z.object({ type: z.string(), encoding: z.string().optional(), content: text }),
  z.array(z.unknown()).transform(() => null),
]);
const reactionPage = z.array(z.object({ user: author }));
const permission = z.object({ permission: z.string(), user: z.object({ id: z.number() }).nullable() });

/** GitHub.com, Enterprise Cloud on ghe.com, or an Enterprise Server. */
export function githubForge(options: ForgeOptions): Forge {
  const { site, identity } = signIn(options);
  const at = repoApi(identity);
  return {
    kind: "github",
    now: site.connection.now,
    ...reader(site.web, identity, at, options.onSecret),
    ...writer(at),
  };
}

function reader(web: string, identity: Identity, at: RepoApi, onSecret: ForgeOptions["onSecret"]): ForgeReader {
  return {
    whoami: identity.whoami,
    repositories: identity.repositories,
    openPulls: async (repo) => (await readOpenPulls(await at(repo))).map((row) => toPull(web, repo, row)),
    pull: async ({ repo, number }) => toPull(web, repo, await readPull(await at(repo), number)),
    reviews: async (pull) => readReviews(await at(pull.repo), web, pull),
    comments: async ({ repo, number }) => readComments(await at(repo), number),
    timeline: async ({ repo, number }) => readTimeline(await at(repo), number),
    checks: async (repo, head) => readChecks(await at(repo), head),
    branch: async (repo, name) => readBranch(await at(repo), name),
    async writers(repo, accounts): Promise<Account[]> {
      const api = await at(repo);
      const mayWrite = await Promise.all(accounts.map((account) => isWriter(api, account)));
      return accounts.filter((_, index) => mayWrite[index]);
    },
    file: async (repo, commit, path) => readFile(await at(repo), commit, path),
    issue: async (repo, number) =>
      (await at(repo)).get("/issues/{number}", { number }, issue).catch(onRefusal([301, 403, 404, 410], null)),
    async acknowledged({ repo }, id, by): Promise<boolean> {
      const path = "/issues/comments/{id}/reactions";
      const reactions = await (await at(repo)).list(path, { id, content: ACKNOWLEDGEMENT }, reactionPage);
      return reactions.some(({ user }) => user?.id === by.id);
    },
    async gitRemote(repo): ReturnType<ForgeReader["gitRemote"]> {
      // Git takes a token only as a password, whatever the user name.
      const password = Buffer.from(`x-access-token:${await (await at(repo)).token()}`).toString("base64");
      onSecret?.(password);
      return { url: `${web}/${repo}.git`, authorization: `Basic ${password}` };
    },
  };
}

async function readFile(api: Api, commit: Sha | null, path: string): Promise<string | null> {
  const entry = await api
    .get("/contents/{path}", { path, ref: commit ?? undefined }, contents)
    .catch(onRefusal([404], null));
  if (entry?.type !== "file") return null;
  // GitHub sends an empty content for a file of more than 1 MB.
  if (entry.encoding !== "base64") throw new ForgeError(`${path} is larger than 1 MB`, null);
  return Buffer.from(entry.content, "base64").toString();
}

async function isWriter(api: Api, { id, login, bot }: Account): Promise<boolean> {
  if (bot) return false;
  const answer = await api.get("/collaborators/{login}/permission", { login }, permission).catch((error: Error) => {
    // Only an identity that could not merge anyway may go on without an answer: this may be an objecting maintainer.
    return onRefusal(/must have push access/i.test(error.message) ? [403] : [404], null)(error);
  });
  // A login can pass to another account after a rename.
  return answer?.user?.id === id && ["admin", "write"].includes(answer.permission);
}

function writer(at: RepoApi): ForgeWriter {
  return {
    postReview: async ({ repo, number }, review) => postReview(await at(repo), number, review),
    dismissReview: async (pull, id, message) => dismissReview(await at(pull.repo), pull, id, message),
    async postComment({ repo, number }, body): Promise<void> {
      await (await at(repo)).write("POST /issues/{number}/comments", { number, body: fitBody(body) });
    },
    async editComment({ repo }, id, body): Promise<void> {
      await (await at(repo)).write("PATCH /issues/comments/{id}", { id, body: fitBody(body) });
    },
    async acknowledge({ repo }, id): Promise<void> {
      await (await at(repo)).write("POST /issues/comments/{id}/reactions", { id, content: ACKNOWLEDGEMENT });
    },
    ensureLabel: async ({ repo, number }, name, wanted) => ensureLabel(await at(repo), number, name, wanted),
    postStatus: async (repo, head, status) => postStatus(await at(repo), head, status),
    merge: async (pull) => merge(await at(pull.repo), pull),
    updateBranch: async (pull) => updateBranch(await at(pull.repo), pull),
  };
}
