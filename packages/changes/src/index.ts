export { lineText, showsLine } from "./anchors.ts";
export { openGitCache } from "./cache.ts";
export type * from "./change.ts";
export { type Environment, GitError } from "./git.ts";
export { type LocalRepository, openLocalRepository } from "./local.ts";
