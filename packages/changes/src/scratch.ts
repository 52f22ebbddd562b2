import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Git, withVariables } from "./git.ts";

/** Gives `work` a git whose new objects and index go to a temporary folder, so that the repository is left as it is. */
export async function withScratch<T>(git: Git, work: (git: Git) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "council-git-"));
  // Quoted, since a colon in the path would otherwise end it.
  const alternates = [JSON.stringify(git.objectsDir), git.environment.GIT_ALTERNATE_OBJECT_DIRECTORIES];
  try {
    return await work({
      ...withVariables(git, {
        GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates.filter(Boolean).join(":"),
        GIT_INDEX_FILE: join(scratch, "index"),
        GIT_OBJECT_DIRECTORY: scratch,
      }),
      objectsDir: scratch,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
