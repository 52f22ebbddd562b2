import {
  type Environment,
  type ForgeAddress,
  gather,
  parsePullRef,
  readForgeAddress,
  readRepos,
  readStoreSettings,
  SettingsError,
  type StoreSettings,
} from "@council/config";
import { ForgeError } from "@council/forge";
import { type PullRef, pullKey } from "@council/rules";
import { clerkLogin, type Login } from "./logins.ts";

export interface PullSettings {
  address: ForgeAddress;
  repos: string[];
  clerk: Login;
  store: StoreSettings;
  pull: PullRef;
}

/** What a command about one pull request needs. */
export function readPullSettings(environment: Environment, typed: string): PullSettings {
  return gather<PullSettings>({
    address: () => readForgeAddress(environment),
    repos: () => readRepos(environment),
    clerk: () => clerkLogin(environment),
    store: () => readStoreSettings(environment),
    pull: () => parsePullRef(typed, readForgeAddress(environment), readRepos(environment)),
  });
}

/** For `catch`. */
export function notFound(pull: PullRef): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ForgeError && error.status === 404)) throw error;
    throw new SettingsError(
      `${pullKey(pull)} is not a pull request that the clerk can see. Check the number, and the clerk's access.`,
    );
  };
}
