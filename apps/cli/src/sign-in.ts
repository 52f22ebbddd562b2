import { type ForgeAddress, SettingsError } from "@council/config";
import { type Forge, ForgeError, openForge } from "@council/forge";
import type { Account } from "@council/rules";
import type { Redactor } from "@council/wording";
import type { Login } from "./logins.ts";

export interface Identity {
  forge: Forge;
  account: Account;
}

/** Whether the forge may answer differently with nothing changed in the settings. */
export function isPassing(error: unknown): boolean {
  return error instanceof ForgeError && (error.status === null || error.status >= 500 || error.retryInMs !== null);
}

/** Asks the forge whose credential this is. A refusal is a fault in the settings. */
export async function signIn(
  address: ForgeAddress,
  { credential, setting }: Login,
  secrets: Redactor,
): Promise<Identity> {
  if (credential.kind === "app") secrets.add(credential.privateKey);
  const forge = await openForge(address.kind, { url: address.url, credential, onSecret: secrets.add });
  try {
    return { forge, account: await forge.whoami() };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    if (isPassing(error)) {
      throw new ForgeError(
        `The forge at ${address.url} (TIME_FORGE_URL) does not answer: ${error.message}`,
        error.status,
        error.retryInMs,
      );
    }
    throw new SettingsError(
      error.status === 401 || error.status === 403
        ? `${setting} was refused (${error.message}). Set it to a current token that may read its own user.`
        : `${address.url} does not answer as ${address.kind} does (${error.message}). Check TIME_FORGE_URL and TIME_FORGE.`,
    );
  }
}
