import { text } from "node:stream/consumers";
import { type ForgeAddress, SettingsError } from "@council/config";
import { ForgeError } from "@council/forge";
import { type GiteaAdmin, giteaAdmin } from "@council/forge/gitea/admin";
import type { AdminFlags } from "./command.ts";
import type { Terminal } from "./prompts.ts";

async function readPassword(login: string, flags: AdminFlags, terminal: Terminal | null): Promise<string> {
  // A terminal would echo it, so there the prompt stands in for standard input.
  const piped = flags.adminPasswordStdin && terminal === null;
  const password =
    (piped ? (await text(process.stdin)).replace(/\r?\n$/, "") : flags.adminPassword) ||
    process.env.COUNCIL_ADMIN_PASSWORD ||
    (await terminal?.askSecret(`Password of ${login}`));
  if (password) return password;
  throw new SettingsError(
    "--admin needs a password. Set COUNCIL_ADMIN_PASSWORD, or pipe it in with --admin-password-stdin.",
  );
}

/** The password lives only in what this returns. */
export async function signInAsAdmin(
  forge: ForgeAddress,
  login: string,
  flags: AdminFlags,
  terminal: Terminal | null,
): Promise<{ admin: GiteaAdmin; isSiteAdmin: boolean }> {
  if (forge.kind === "github") throw new SettingsError("--admin is for Gitea and Forgejo. Leave it out on GitHub.");
  const admin = giteaAdmin(forge.url, login, await readPassword(login, flags, terminal));
  try {
    return { admin, isSiteAdmin: (await admin.self()).isAdmin };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    throw new SettingsError(
      error.status === 401 || error.status === 403
        ? `The forge did not let ${login} in (${error.message}). Check --admin and the password. With two-factor sign-in, give an access token with every scope as the password.`
        : `${forge.url} does not answer as a Gitea (${error.message}). Check TIME_FORGE_URL.`,
    );
  }
}
