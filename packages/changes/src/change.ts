import type { RepoName, Sha } from "@council/rules";

export interface Hunk {
  oldStart: number;
  newStart: number;
  /** The text after the second `@@`, usually the enclosing function. */
  heading: string;
  /** Each starts with a space, `+`, `-` or a backslash. */
  lines: string[];
}

export interface ChangedFile {
  path: string;
  /** The earlier name of a renamed file. */
  oldPath: string | null;
  status: "added" | "deleted" | "modified" | "renamed";
  /** What the hunks do not show, in words: a rename, a mode, a symlink, a submodule, a binary file's size. */
  notes: string[];
  /**
   * A `lock`, `generated` or `ignored` file is summarised and has no hunks. Where such files are all, they are `text`.
   * An `unreadable` file may hold text that cannot be shown, so it rules out an approval; its notes say why.
   */
  treatment: "text" | "binary" | "unreadable" | "lock" | "generated" | "ignored";
  added: number;
  removed: number;
  hunks: Hunk[];
}

/** The commits between which a change runs. */
export interface Span {
  /** The base branch's tip, where the two have no single merge base. */
  mergeBase: Sha;
  head: Sha;
}

export interface Change extends Span {
  /** Equal for two revisions with exactly the same patch, whitespace included, wherever the base has moved. */
  patchId: string;
  files: ChangedFile[];
}

export type ChangeResult = { is: "change"; change: Change } | { is: "too-large"; why: string };

export interface ChangeRequest {
  head: Sha;
  /** The base branch's tip. Its attributes, never the head's, say which files are generated. */
  baseTip: Sha;
  /** Globs of paths that the repository's settings let seats skip. */
  ignored: string[];
}

export interface Outline {
  mergeBase: Sha;
  /** Every path that a merge may change: both names of a rename, and wherever the base may have moved an edited file. */
  paths: string[];
}

/** Read-only access to one commit's files, from git's objects. Links are never followed. */
export interface Tree {
  /** Null when there is no such file. */
  read(path: string): Promise<string | null>;
  /** The entries of one folder; those of folders end in a slash. */
  list(folder: string): Promise<string[]>;
  /** Up to `most` lines that hold `text`, as `path:line:text`. */
  search(text: string, under: string | null, most: number): Promise<string[]>;
}

export interface Repository {
  /** Makes sure that the commits are present. It costs no network call when they are. */
  fetch(commits: Sha[]): Promise<void>;
  outline(head: Sha, baseTip: Sha): Promise<Outline>;
  change(request: ChangeRequest): Promise<ChangeResult>;
  /**
   * How the patch differs from an earlier one, as changed files, without what the base itself did in between.
   * Null when the earlier commits are gone or the difference cannot be told exactly.
   */
  changeSince(earlier: Span, change: Change): Promise<ChangedFile[] | null>;
  /** Whether git cannot merge the two by itself. */
  conflicts(head: Sha, baseTip: Sha): Promise<boolean>;
  parents(commit: Sha): Promise<Sha[]>;
  isAncestor(ancestor: Sha, of: Sha): Promise<boolean>;
  tree(commit: Sha): Tree;
}

export type RemoteOf = (repo: RepoName) => Promise<{ url: string; authorization: string }>;

/** Bare clones under one folder, which several processes may share. */
export interface GitCache {
  repository(repo: RepoName, remoteOf: RemoteOf): Repository;
  /** Drops clones that are long unused, and what old revisions left in the others. */
  trim(): Promise<void>;
}
