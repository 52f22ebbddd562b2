import type { KeyObject } from "node:crypto";
import type { Sha } from "@council/rules";
import type { Protection } from "../lab.ts";
import type { BareRepo } from "./git.ts";

export type Role = "none" | "read" | "write" | "admin";
export type Permission = "metadata" | "contents" | "pull_requests" | "issues" | "statuses" | "checks";
export type Permissions = Partial<Record<Permission, "read" | "write">>;
export type MergeMethod = "merge" | "squash" | "rebase";

export interface User {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
}

export interface Token {
  user: User;
  permissions: Permissions;
  /** An installation token reaches the repositories of one owner. */
  owner: User | null;
  expiresAt: number;
}

export interface App {
  id: number;
  slug: string;
  bot: User;
  publicKey: KeyObject;
  permissions: Permissions;
  /** Owners by installation id. */
  installations: Map<number, User>;
}

export interface Ruleset extends Protection {
  mergeQueue?: boolean;
  mergeMethods?: MergeMethod[];
  linearHistory?: boolean;
}

export interface Comment {
  id: number;
  issue: Issue;
  user: User;
  body: string;
  createdAt: number;
  reactions: { id: number; user: User; content: string }[];
}

export interface Review {
  id: number;
  user: User;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "PENDING";
  dismissed: boolean;
  commit: Sha;
  body: string;
  comments: { path: string; line: number; body: string }[];
  createdAt: number;
}

export type Happening =
  | { is: "review"; review: Review }
  | { is: "comment"; comment: Comment }
  | { is: "event"; id: number; event: string; actor: User; createdAt: number };

export interface Issue {
  id: number;
  repo: Repo;
  number: number;
  user: User;
  title: string;
  body: string;
  state: "open" | "closed";
  labels: Set<Label>;
  comments: Comment[];
  timeline: Happening[];
  createdAt: number;
  updatedAt: number;
}

export interface Pull extends Issue {
  branch: string;
  head: Sha;
  base: string;
  draft: boolean;
  mergeCommit: Sha | null;
  reviews: Review[];
  /** The head and base tip that were last found to conflict. */
  conflict: string | null;
  stack: { base: string; position: number; size: number } | null;
}

export interface Label {
  id: number;
  name: string;
}

export interface Status {
  id: number;
  user: User;
  context: string;
  state: string;
  description: string | null;
  url: string | null;
  createdAt: number;
}

export interface CheckSuite {
  id: number;
  /** The slug of the App that it belongs to. */
  app: string;
  state: CheckRun["state"] | "startup_failure";
}

export interface CheckRun {
  id: number;
  name: string;
  /** A conclusion, or the status of a run that has none yet. */
  state:
    | ("queued" | "in_progress" | "waiting")
    | ("success" | "neutral" | "skipped" | "failure" | "cancelled" | "timed_out" | "action_required");
  suite: number;
}

export interface Repo {
  id: number;
  fullName: string;
  owner: User;
  public: boolean;
  archived: boolean;
  git: BareRepo;
  roles: Map<User, Role>;
  issues: Map<number, Issue>;
  pulls: Map<number, Pull>;
  openByBranch: Map<string, Set<Pull>>;
  comments: Map<number, Comment>;
  /** By lower-case name. */
  labels: Map<string, Label>;
  statuses: Map<Sha, Status[]>;
  checkRuns: Map<Sha, CheckRun[]>;
  checkSuites: Map<Sha, CheckSuite[]>;
  protections: Map<string, Protection>;
  rulesets: Map<string, Ruleset>;
  mergeMethods: MergeMethod[];
  /** Who besides administrators may dismiss a review. Null lets every writer. */
  dismissers: string[] | null;
  refusesAnchors: boolean;
  webhooks: { url: string; secret: string }[];
}

/** Everything that the stand-in knows. Names are keyed in lower case, as GitHub ignores theirs. */
export interface World {
  url: string;
  directory: string;
  users: Map<string, User>;
  tokens: Map<string, Token>;
  apps: Map<number, App>;
  repos: Map<string, Repo>;
  reposById: Map<number, Repo>;
  /** The owner of every repository, who acts wherever a test names nobody. */
  admin: User;
  stopping: AbortSignal;
  nextId(): number;
}

/** An answer of 400 or more. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors: string[];

  constructor(status: number, message: string, errors: string[] = []) {
    super([message, ...errors].join(": "));
    this.status = status;
    this.errors = errors;
  }
}

export function unprocessable(reason: string): Refusal {
  return new Refusal(422, "Unprocessable Entity", [reason]);
}

export function found<T>(value: T | null | undefined): T {
  if (value === undefined || value === null) throw new Refusal(404, "Not Found");
  return value;
}

export function addUser(world: World, login: string, type: User["type"]): User {
  if (world.users.has(login.toLowerCase())) throw unprocessable(`The login ${login} is taken`);
  const user = { id: world.nextId(), login, type };
  world.users.set(login.toLowerCase(), user);
  return user;
}

export function userNamed(world: World, login: string): User {
  return found(world.users.get(login.toLowerCase()));
}

export function repoNamed(world: World, fullName: string): Repo {
  return found(world.repos.get(fullName.toLowerCase()));
}

export function roleOf(repo: Repo, user: User): Role {
  return repo.roles.get(user) ?? (repo.public ? "read" : "none");
}

export function canWrite(repo: Repo, user: User): boolean {
  return ["write", "admin"].includes(roleOf(repo, user));
}
