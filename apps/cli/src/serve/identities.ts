import { setTimeout as sleep } from "node:timers/promises";
import { type ForgeAddress, SettingsError } from "@council/config";
import type { Login } from "../logins.ts";
import { type Identity, isPassing, signIn } from "../sign-in.ts";
import type { Identities, Service } from "./service.ts";

const SIGN_IN_RETRY_MS = 2_000;

/** A service outwaits a forge that is down; a single run does not. */
async function signInPatiently(
  { secrets, log, stopping, once }: Service,
  address: ForgeAddress,
  login: Login,
): Promise<Identity> {
  for (let refused = false, warned = false; ; ) {
    try {
      return await signIn(address, login, secrets);
    } catch (error) {
      // A Gitea that is shutting down refuses good tokens, so a refusal has to be heard twice.
      if (once || (!isPassing(error) && refused)) throw error;
      refused = !isPassing(error);
      if (!refused && !warned) log.warn({ err: error }, "waiting for the forge");
      warned ||= !refused;
      await sleep(SIGN_IN_RETRY_MS, null, { signal: stopping });
    }
  }
}

export async function signInAll(service: Service): Promise<Identities> {
  const { forge: address, producer, verdict, seats } = service.settings;
  if (address === null) return new Map();
  const logins = [producer?.clerk ?? [], verdict?.clerk ?? [], seats.map(({ login }) => login)].flat();
  const results = await Promise.allSettled(
    [...new Map(logins.map((login) => [login.setting, login]))].map(
      async ([setting, login]) => [setting, await signInPatiently(service, address, login)] as const,
    ),
  );
  const errors = results.flatMap((result): Error[] => (result.status === "rejected" ? [result.reason] : []));
  const faults = errors.flatMap((error) => (error instanceof SettingsError ? error.faults : []));
  if (errors.length > 0) throw faults.length > 0 ? new SettingsError(...new Set(faults)) : errors[0];
  return new Map(results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : [])));
}
