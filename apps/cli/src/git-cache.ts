import { accessSync, constants, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type GitCache, openGitCache } from "@council/changes";
import { childEnvironment, type Environment, SettingsError } from "@council/config";

/** The git cache holds private repositories. */
const OWNER_ONLY = 0o700;

/** A folder that cannot be written to is refused now, and not by the first job. */
export function gitCacheIn(dataDir: string, environment: Environment): GitCache {
  const dir = join(dataDir, "git");
  try {
    mkdirSync(dir, { recursive: true, mode: OWNER_ONLY });
    accessSync(dir, constants.W_OK);
  } catch (error) {
    const { message } = error as Error;
    throw new SettingsError(`Cannot use the data folder (${message}). Run as its owner, or correct TIME_DATA_DIR.`);
  }
  return openGitCache({ dir, environment: childEnvironment(environment) });
}
