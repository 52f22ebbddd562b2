import { randomUUID } from "node:crypto";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { Sha } from "@council/rules";
import type { LabRepo } from "@council/testkit";
import type { World } from "@council/testkit/world";
import { execa } from "execa";
import { type ChangeSize, changeOf, type Sources } from "./changes.ts";

/** A push of 50,000 files and their history to a busy Gitea fits well within this. */
const GIT_DEADLINE_MS = 300_000;

export interface Branch {
  repo: LabRepo;
  name: string;
  head: Sha;
}

/** The author's clone of a repository, with its branches pushed. */
export interface Checkout {
  folder: string;
  branches: Branch[];
  git(...args: string[]): Promise<string>;
}

function commit(branch: string, files: Sources, from: string | null): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  return [
    `commit refs/heads/${branch}\ncommitter author <author@example.invalid> now\n${data(`Change ${branch}`)}`,
    from === null ? "" : `from ${from}\n`,
    ...Object.entries(files).map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`),
  ].join("");
}

/** Gives `main` the commits of `history`, and makes a branch for each size, in one import and one push. */
export async function pushBranches(
  world: World,
  repo: LabRepo,
  sizes: ChangeSize[],
  history: Sources[] = [],
): Promise<Checkout> {
  const folder = await mkdtemp(join(world.folder, "checkout-"));
  const { login, token } = world.users.author;
  const options = {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" },
    extendEnv: false,
    timeout: GIT_DEADLINE_MS,
  };
  const settings = ["-c", `http.extraHeader=Authorization: Basic ${btoa(`${login}:${token}`)}`, "-c", "gc.auto=0"];
  const git = async (...args: string[]): Promise<string> =>
    (await execa("git", [...settings, ...args], options)).stdout;

  const prefix = randomUUID().slice(0, 4);
  const changes = sizes.map((size, index) => ({ name: `${prefix}-${index}`, ...changeOf(`${prefix}-${index}`, size) }));
  const onMain = [...history, Object.assign({}, ...changes.map(({ before }) => before))];
  const input = [
    ...onMain.map((files, index) => commit("main", files, index === 0 ? "refs/remotes/origin/main" : null)),
    ...changes.map(({ name, after }) => commit(name, after, "refs/heads/main")),
  ].join("");
  await git("clone", "--quiet", "--no-checkout", `${world.lab.url}/${repo.name}.git`, ".");
  await execa("git", ["fast-import", "--quiet", "--date-format=now"], { ...options, input });
  await git("push", "--quiet", "--all");
  const heads = (await git("rev-parse", ...changes.map(({ name }) => `refs/heads/${name}`))).split("\n");
  return { folder, git, branches: changes.map(({ name }, index) => ({ repo, name, head: heads[index] as Sha })) };
}

/** A new repository with `count` branches. Its webhook goes to the council unless said otherwise. */
export async function repoWithBranches(
  world: World,
  size: ChangeSize,
  count: number,
  webhook?: string | null,
): Promise<Branch[]> {
  return (await pushBranches(world, await world.createRepo({ webhook }), Array(count).fill(size))).branches;
}
