import type { Comment, TimelineEvent } from "@council/rules";
import { z } from "zod";
import { onRefusal } from "../client.ts";
import type { Forge } from "../forge.ts";
import { commentPath, type GiteaApi, issuePath } from "./api.ts";
import { wholeList, wholeTimeline } from "./lists.ts";
import { authorRow } from "./rows.ts";

const ACKNOWLEDGEMENT = "eyes";

const commentRow = z.object({ id: z.number(), user: authorRow, body: z.string() });
const eventRow = z.object({ id: z.number(), type: z.string(), review_id: z.number() });
const reactionRow = z.object({ user: authorRow, content: z.string() });
const issueRow = z.object({ title: z.string(), body: z.string() });

type Conversation = "comments" | "timeline" | "issue" | "acknowledged" | "acknowledge" | "postComment" | "editComment";

export function giteaConversation(api: GiteaApi): Pick<Forge, Conversation> {
  return {
    async comments(pull): Promise<Comment[]> {
      const rows = await wholeList(api, `${issuePath(pull)}/comments`, commentRow);
      return rows.map(({ id, user, body }) => ({ id, author: user, body }));
    },
    async timeline(pull): Promise<TimelineEvent[]> {
      return (await wholeTimeline(api, `${issuePath(pull)}/timeline`, eventRow)).flatMap(toEvent);
    },
    issue: (repo, number): ReturnType<Forge["issue"]> =>
      api.get(issuePath({ repo, number }), issueRow).catch(onRefusal([404], null)),
    async acknowledged(pull, commentId, by): Promise<boolean> {
      const path = `${commentPath(pull, commentId)}/reactions`;
      const reactions = await api.get(path, reactionRow.array().nullable()).catch(onRefusal([404], null));
      return (reactions ?? []).some(({ user, content }) => user?.id === by.id && content === ACKNOWLEDGEMENT);
    },
    async acknowledge(pull, commentId): Promise<void> {
      await api.send("POST", `${commentPath(pull, commentId)}/reactions`, { content: ACKNOWLEDGEMENT });
    },
    async postComment(pull, body): Promise<void> {
      await api.send("POST", `${issuePath(pull)}/comments`, { body });
    },
    async editComment(pull, commentId, body): Promise<void> {
      await api.send("PATCH", commentPath(pull, commentId), { body });
    },
  };
}

function toEvent(row: z.output<typeof eventRow>): TimelineEvent[] {
  switch (row.type) {
    case "review":
      return [{ kind: "review", id: row.review_id }];
    case "comment":
      return [{ kind: "comment", id: row.id }];
    case "change_target_branch":
      return [{ kind: "retarget" }];
    case "pull_push":
      return [{ kind: "push" }];
    default:
      return [];
  }
}
