// Nothing here imports vitest, so tools can use it too. Suites take `describeWith` from ./availability.ts.
export { type GiteaAccess, startGitea, type TestGitea } from "./gitea.ts";
export { giteaLab } from "./gitea-lab.ts";
export type * from "./lab.ts";
export { freePort } from "./ports.ts";
export { condaProgram } from "./programs.ts";
export { startRedis, type TestRedis } from "./redis.ts";
