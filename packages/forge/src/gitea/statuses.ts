import { type Check, type CommitStatus, type PostedStatus, STATUS_CONTEXT } from "@council/rules";
import { z } from "zod";
import type { CommitChecks, Forge } from "../forge.ts";
import { escaped, type GiteaApi, repoPath } from "./api.ts";
import { wholeList } from "./lists.ts";
import { authorRow, timeRow } from "./rows.ts";

/** As Gitea's branch protection reads them. It stores any other word too, and takes that for pending. */
const CHECK_STATES = new Map<string, Check["state"]>([
  ["success", "green"],
  ["warning", "green"],
  ["skipped", "green"],
  ["failure", "red"],
  ["error", "red"],
]);

const POSTED_STATES: CommitStatus["state"][] = ["success", "failure", "error"];

/** In spite of its name, this order puts the oldest first. */
const OLDEST_FIRST = { sort: "highestindex" };

const statusRow = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
  creator: authorRow,
  created_at: timeRow,
});

type StatusRow = z.output<typeof statusRow>;

export function giteaStatuses(api: GiteaApi): Pick<Forge, "checks" | "postStatus"> {
  return {
    // The combined status covers only its first page, and lacks the council's earlier statuses.
    async checks(repo, head): Promise<CommitChecks> {
      const path = `${repoPath(repo)}/commits/${escaped(head)}/statuses`;
      const rows = await wholeList(api, path, statusRow, { query: OLDEST_FIRST });
      const latest = new Map(rows.map((row) => [row.context, row.status]));
      latest.delete(STATUS_CONTEXT);
      return {
        checks: [...latest].map(([name, state]) => ({ name, state: CHECK_STATES.get(state) ?? "pending" })),
        council: rows.filter((row) => row.context === STATUS_CONTEXT).map(toPostedStatus),
      };
    },
    async postStatus(repo, head, { state, description, url }): Promise<void> {
      const status = { context: STATUS_CONTEXT, state, description, target_url: url };
      await api.send("POST", `${repoPath(repo)}/statuses/${escaped(head)}`, status);
    },
  };
}

function toPostedStatus(row: StatusRow): PostedStatus {
  return {
    state: POSTED_STATES.find((state) => state === row.status) ?? "pending",
    description: row.description,
    url: row.target_url,
    author: row.creator,
    createdAt: row.created_at,
  };
}
