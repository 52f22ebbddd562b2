/** The fields of GitHub's answers that the council uses. All others are dropped before an answer is cached. */
import type { Account, RepoName } from "@council/rules";
import { z } from "zod";

/** GitHub shows a deleted account as null or as this one, which all deleted accounts share. */
const DELETED_LOGIN = "ghost";

export const time = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

export const account = z
  .object({ id: z.number(), login: z.string(), type: z.string() })
  .transform(({ id, login, type }): Account => ({ id, login, bot: type === "Bot" || login.endsWith("[bot]") }));

export const author = account.nullable().transform((user) => (user?.login === DELETED_LOGIN ? null : user));

export const labelPage = z.array(z.object({ name: z.string() }).transform((label) => label.name));

export const listedPull = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  merged_at: z.string().nullable(),
  draft: z.boolean().default(false),
  title: z.string(),
  body: text,
  user: author,
  labels: labelPage,
  updated_at: time,
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string(), repo: z.object({ default_branch: z.string() }) }),
});

export const wholePull = listedPull.extend({ mergeable_state: z.string(), stack: z.object({}).nullish() });

export const repositoryPage = z.array(z.object({ full_name: z.string(), archived: z.boolean().default(false) }));

export function repositoryNames(rows: z.output<typeof repositoryPage>, owner: string): RepoName[] {
  return rows
    .filter((row) => !row.archived)
    .map((row) => row.full_name.toLowerCase())
    .filter((name) => name.startsWith(`${owner.toLowerCase()}/`));
}
