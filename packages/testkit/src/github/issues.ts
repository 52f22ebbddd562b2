import { commentJson, issueJson } from "./pull-shapes.ts";
import { labelJson } from "./shapes.ts";
import { type Comment, type Issue, type Label, type Repo, type User, unprocessable, type World } from "./state.ts";
import { deliver, pullChanged } from "./webhooks.ts";

const LONGEST_BODY = 65_536;

export function checkLength(body: string): void {
  if (body.length > LONGEST_BODY && [...body].length > LONGEST_BODY) {
    throw unprocessable(`Body is too long (maximum is ${LONGEST_BODY} characters)`);
  }
}

export function openIssue(world: World, repo: Repo, user: User, title: string, body: string): Issue {
  checkLength(body);
  const issue: Issue = {
    id: world.nextId(),
    repo,
    number: repo.issues.size + 1,
    user,
    title,
    body,
    state: "open",
    labels: new Set(),
    comments: [],
    timeline: [],
    createdAt: Date.now(),
    updatedAt: Date.now(),
  };
  repo.issues.set(issue.number, issue);
  return issue;
}

export function record(world: World, issue: Issue, actor: User, event: string): void {
  issue.timeline.push({ is: "event", id: world.nextId(), event, actor, createdAt: Date.now() });
}

export function addComment(world: World, issue: Issue, user: User, body: string): Comment {
  const comment = { id: world.nextId(), issue, user, body, createdAt: Date.now(), reactions: [] };
  writeComment(world, comment, user, body, "created");
  issue.comments.push(comment);
  issue.timeline.push({ is: "comment", comment });
  issue.repo.comments.set(comment.id, comment);
  return comment;
}

export function writeComment(world: World, comment: Comment, by: User, body: string, action: string): void {
  if (!body.trim()) throw unprocessable("Body cannot be blank");
  checkLength(body);
  comment.body = body;
  comment.issue.updatedAt = Date.now();
  deliver(world, comment.issue.repo, by, "issue_comment", () => ({
    action,
    issue: issueJson(world, comment.issue),
    comment: commentJson(world, comment),
  }));
}

/** Putting on a label that the repository lacks creates it. Returns whether anything changed. */
export function setLabel(world: World, issue: Issue, by: User, name: string, wanted: "on" | "off"): boolean {
  const { repo } = issue;
  const label: Label = repo.labels.get(name.toLowerCase()) ?? { id: world.nextId(), name };
  if (issue.labels.has(label) === (wanted === "on")) return false;
  repo.labels.set(name.toLowerCase(), label);
  if (wanted === "on") issue.labels.add(label);
  else issue.labels.delete(label);
  const action = wanted === "on" ? "labeled" : "unlabeled";
  record(world, issue, by, action);
  const pull = repo.pulls.get(issue.number);
  if (pull) pullChanged(world, pull, by, action, { label: labelJson(world, repo, label) });
  return true;
}
