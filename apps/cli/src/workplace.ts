import { accessSync, constants, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type GitCache, openGitCache } from "@council/changes";
import {
  childEnvironment,
  type Environment,
  type ForgeAddress,
  keyVariableOf,
  type Seat,
  SettingsError,
  secretsIn,
} from "@council/config";
import { type Credential, type Forge, ForgeError, openForge } from "@council/forge";
import type { Account } from "@council/rules";
import { type Redactor, redactor } from "@council/wording";

/** The git cache holds private repositories. */
const OWNER_ONLY = 0o700;

/** A forge identity, with the setting that holds it. */
export interface Login {
  credential: Credential;
  setting: string;
}

export interface Identity {
  forge: Forge;
  account: Account;
}

/** Besides the usual names, whatever variables the seats are told to use. */
export function redactorFor(environment: Environment, seats: Seat[]): Redactor {
  const names = seats.flatMap((seat) =>
    [
      keyVariableOf(seat) ?? [],
      (seat.passVariables ?? []).filter((name) => /KEY|TOKEN|SECRET|PASS/i.test(name)),
    ].flat(),
  );
  return redactor([...secretsIn(environment), ...names.flatMap((name) => environment[name] ?? [])]);
}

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
