import type { Branch, RepoName } from "@council/rules";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import { type Forge, ForgeError } from "../forge.ts";
import { escaped, type GiteaApi, repoPath } from "./api.ts";
import { wholeList } from "./lists.ts";
import { accountRow } from "./rows.ts";

const repositoryRow = z.object({
  id: z.number(),
  full_name: z.string().toLowerCase(),
  archived: z.boolean(),
  empty: z.boolean(),
  mirror: z.boolean(),
  has_pull_requests: z.boolean(),
});

const branchRow = z.object({
  commit: z.object({ id: z.string() }),
  enable_status_check: z.boolean(),
  status_check_contexts: z.string().array().nullable(),
});

/** A folder comes as a list. */
const contentsRow = z.union([z.object({ type: z.string(), content: z.string().nullable() }), z.array(z.unknown())]);

export function giteaRepositories(api: GiteaApi): Pick<Forge, "repositories" | "branch" | "file" | "gitRemote"> {
  async function visibleRows(owner: string): Promise<z.output<typeof repositoryRow>[]> {
    const account = await api.get(`/users/${escaped(owner)}`, accountRow).catch(onRefusal([404], null));
    // A private organisation is hidden even from the collaborators on its repositories.
    if (account === null) return wholeList(api, "/user/repos", repositoryRow);
    const query = { uid: account.id, exclusive: "true", sort: "id", order: "asc" };
    return wholeList(api, "/repos/search", repositoryRow, { query });
  }

  return {
    async repositories(owner): Promise<RepoName[]> {
      // Listing the pull requests of a repository that cannot have any is a 404.
      return (await visibleRows(owner))
        .filter((row) => !row.archived && !row.empty && !row.mirror && row.has_pull_requests)
        .map((row) => row.full_name)
        .filter((name) => name.startsWith(`${owner.toLowerCase()}/`));
    },
    async branch(repo, name): Promise<Branch> {
      const row = await api.get(`${repoPath(repo)}/branches/${escaped(name)}`, branchRow);
      const requiredChecks = row.enable_status_check ? (row.status_check_contexts ?? []) : [];
      return { tip: row.commit.id, requiredChecks, requiresMergeQueue: false };
    },
    // Not `/raw`, which may take the first folder of the path for a branch.
    async file(repo, commit, path): Promise<string | null> {
      const row = await api
        .get(`${repoPath(repo)}/contents/${escaped(path)}`, contentsRow, commit === null ? {} : { ref: commit })
        .catch(onRefusal([404], null));
      if (row === null || Array.isArray(row) || row.type !== "file") return null;
      if (row.content === null) throw new ForgeError(`${path} in ${repo} is too large for the forge to send`, null);
      return Buffer.from(row.content, "base64").toString();
    },
    async gitRemote(repo): ReturnType<Forge["gitRemote"]> {
      return { url: `${api.url}/${escaped(repo)}.git`, authorization: api.authorization };
    },
  };
}
