import type { Sha } from "@council/rules";

/** A running forge, driven as its users would drive it and never through the product's adapters. */
export interface Lab {
  kind: "gitea" | "github";
  /** The address as a browser shows it. */
  url: string;
  /** An account whose token has the least scopes that its part needs. Logins must be unique in the lab. */
  createUser(login: string, part: "seat" | "clerk" | "person"): Promise<LabUser>;
  /** A private repository, unless said otherwise, with one commit on `main`. The owner is an organisation. */
  createRepo(fullName: string, options?: { files?: Files; public?: boolean }): Promise<LabRepo>;
}

export interface LabUser {
  id: number;
  login: string;
  token: string;
}

/** Content by path. Null deletes the file. */
export type Files = Record<string, string | Uint8Array | null>;

export interface Protection {
  requiredChecks?: string[];
  requiredApprovals?: number;
  blockOnObjection?: boolean;
  upToDate?: boolean;
}

export interface CommitOptions {
  /** Start the branch afresh from this branch or commit, and force-push it. */
  from?: string;
  message?: string;
  date?: Date;
}

export interface LabRepo {
  /** `owner/name` */
  name: string;
  grant(user: LabUser, role: "read" | "write" | "admin"): Promise<void>;
  addWebhook(url: string, secret: string): Promise<void>;
  protect(branch: string, protection: Protection): Promise<void>;
  /** Commits with real git and pushes. A new branch starts from `main`. No files make an empty commit. */
  commit(branch: string, files: Files, options?: CommitOptions): Promise<Sha>;
  /** Force-pushes an existing commit. */
  reset(branch: string, to: Sha): Promise<void>;
  tip(branch: string): Promise<Sha>;
  setCheck(head: Sha, name: string, state: "success" | "pending" | "failure"): Promise<void>;
  openIssue(by: LabUser, title: string, body: string): Promise<number>;
  openPull(by: LabUser, pull: { branch: string; base?: string; title?: string; body?: string }): Promise<LabPull>;
}

export interface LabReview {
  id: number;
  login: string;
  state: "approve" | "object" | "comment";
  dismissed: boolean;
  commit: Sha;
  body: string;
}

export interface LabPull {
  number: number;
  url: string;
  branch: string;
  view(): Promise<{ state: "open" | "closed" | "merged"; head: Sha; base: string; labels: string[] }>;
  reviews(): Promise<LabReview[]>;
  inlineComments(): Promise<{ login: string; path: string; line: number; body: string }[]>;
  comments(): Promise<{ id: number; login: string; body: string }[]>;
  /** Logins of those who reacted to a comment. */
  reactions(commentId: number): Promise<string[]>;
  /** The `council` statuses on the current head, oldest first. */
  statuses(): Promise<{ state: string; description: string }[]>;
  review(by: LabUser, state: LabReview["state"], body?: string): Promise<number>;
  dismiss(reviewId: number): Promise<void>;
  comment(by: LabUser, body: string): Promise<number>;
  label(name: string, wanted: "on" | "off"): Promise<void>;
  edit(change: { base?: string; draft?: boolean; state?: "open" | "closed" }): Promise<void>;
}

/** What a lab tells of a pull request. */
export type Seen<Method extends "view" | "inlineComments" | "comments" | "statuses"> = ReturnType<LabPull[Method]>;
