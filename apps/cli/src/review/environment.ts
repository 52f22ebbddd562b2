import { GitError } from "@council/changes";
import { run } from "@council/changes/git";
import { type Environment, loadEnvironment, SettingsError } from "@council/config";

/**
 * The settings for a review of the checkout in `folder`. A `.env` that git tracks is the branch's, not the operator's:
 * it could send their keys elsewhere, or name a command seat of its own.
 */
export async function reviewEnvironment(folder: string, say: (line: string) => void): Promise<Environment> {
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
  const place = { cwd: folder, environment: { PATH, HOME, XDG_CONFIG_HOME } };
  const tracked = await run(place, ["ls-files", "--", ":(icase).env"]).catch((error: unknown) => {
    throw error instanceof GitError ? new SettingsError(`Run this inside a git checkout (${error.message}).`) : error;
  });
  if (tracked === "") return loadEnvironment(process.env, folder);
  say("This .env is not read, because git tracks it. Set the council's settings in the environment.");
  return loadEnvironment(process.env, null);
}
