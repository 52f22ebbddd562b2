import { pageUrl } from "./pull-shapes.ts";
import type { Reply } from "./route.ts";
import { found, type Happening, type Pull, repoNamed, type World } from "./state.ts";

/** The pages that a browser shows: a list of pull requests, and each one's history. They are plain text. */
export function servePage(world: World, path: string): Reply {
  const [, name, number] = /^\/([^/]+\/[^/]+)\/pull\/(\d+)/.exec(path) ?? [];
  const text = name ? pullText(found(repoNamed(world, name).pulls.get(Number(number)))) : indexText(world);
  const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return { status: 200, headers, body: `A stand-in for GitHub\n\n${text}\n` };
}

function headline(pull: Pull): string {
  return `${pull.repo.fullName}#${pull.number} ${pull.title} [${pull.mergeCommit ? "merged" : pull.state}]`;
}

function indexText(world: World): string {
  return [...world.repos.values()]
    .flatMap((repo) => [...repo.pulls.values()])
    .map((pull) => `${headline(pull)}\n  ${pageUrl(world, pull)}`)
    .join("\n");
}

function pullText(pull: Pull): string {
  const statuses = new Map(pull.repo.statuses.get(pull.head)?.map((status) => [status.context, status]));
  const facts = [
    headline(pull),
    `${pull.user.login}: ${pull.branch} (${pull.head.slice(0, 7)}) into ${pull.base}`,
    ...[...pull.labels].map((label) => `label: ${label.name}`),
    ...[...statuses.values()].map((status) => `${status.context}: ${status.state} ${status.description ?? ""}`),
    ...(pull.repo.checkRuns.get(pull.head) ?? []).map((run) => `${run.name}: ${run.state}`),
  ];
  return [facts.join("\n"), indent(pull.body), ...pull.timeline.map(happeningText)].filter(Boolean).join("\n\n");
}

function happeningText(happening: Happening): string {
  if (happening.is === "event") return `${happening.actor.login}: ${words(happening.event)}`;
  if (happening.is === "comment")
    return `${happening.comment.user.login}: commented\n${indent(happening.comment.body)}`;
  const { user, state, dismissed, body, comments } = happening.review;
  const inline = comments.map((comment) => `\n\n${comment.path}:${comment.line}\n${indent(comment.body)}`);
  return `${user.login}: ${words(state)}${dismissed ? " (dismissed)" : ""}\n${indent(body + inline.join(""))}`;
}

function words(name: string): string {
  return name.toLowerCase().replaceAll("_", " ");
}

function indent(text: string): string {
  return text.replaceAll(/^(?=.)/gm, "    ");
}
