import { setTimeout as sleep } from "node:timers/promises";
import { type Environment, type ForgeAddress, quorumWarning, SettingsError } from "@council/config";
import { startSweep } from "@council/producer";
import type { Backend } from "@council/queue";
import { openCounters, openLedger, openRecords } from "@council/records";
import { seatsOf } from "@council/rules";
import { prepareRoute } from "@council/seats";
import type { Redactor } from "@council/wording";
import { keepGitCacheTrimmed, settingsReader, startSeat, startVerdict } from "@council/worker";
import type { Logger } from "pino";
import { gitCacheIn, type Identity, isPassing, type Login, signIn } from "../workplace.ts";
import { checkTieBreakIdentity, type ServeSettings } from "./settings.ts";

const SIGN_IN_RETRY_MS = 2_000;

export interface Service {
  environment: Environment;
  settings: ServeSettings;
  secrets: Redactor;
  log: Logger;
  stopping: AbortSignal;
  once: boolean;
}

/** By the setting that holds each one's credential. */
export type Identities = Map<string, Identity>;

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

/** A seat that another process serves is taken to have an account of its own. */
function checkSeating({ settings: { verdict, seats }, log }: Service, identities: Identities): void {
  if (verdict === null) return;
  const { bench } = verdict;
  const identityOf = (name: string): unknown => {
    const served = seats.find(({ seat }) => seat.name === name);
    return served === undefined ? name : identities.get(served.login.setting)?.account.id;
  };
  checkTieBreakIdentity(bench, identityOf);
  const voting = seatsOf({ standing: bench.standing.map(({ name }) => name), tieBreak: bench.tieBreak?.name ?? null });
  const warning = quorumWarning(bench.quorum, new Set(voting.map(identityOf)).size);
  if (warning !== null) log.warn(warning);
}

/** Seats start first, so that their accounts are known to the first verdict job. */
export async function startRoles(service: Service, backend: Backend, identities: Identities): Promise<void> {
  const { settings, environment, secrets, log, stopping, once } = service;
  const { producer, verdict, seats } = settings;
  checkSeating(service, identities);
  const as = ({ setting }: Login): Identity => identities.get(setting) as Identity;
  const shared = {
    queue: backend,
    records: openRecords(backend.store),
    counters: openCounters(backend.store),
    log,
    redact: secrets.redact,
  };
  if (verdict !== null || seats.length > 0) {
    const worker = { ...shared, git: gitCacheIn(settings.store.dataDir, environment) };
    const ledger = openLedger(backend.store);
    await Promise.all(
      seats.map(async (served) => {
        await prepareRoute(served.seat);
        const seatLog = log.child({ seat: served.seat.name });
        await startSeat({ ...worker, ...served, ...as(served.login), ledger, log: seatLog }, backend, stopping);
      }),
    );
    if (verdict !== null) {
      const clerk = as(verdict.clerk);
      const reader = settingsReader(clerk.forge, verdict.bench);
      await startVerdict({ ...worker, ...verdict, ...clerk, settings: reader }, backend, stopping);
    }
    keepGitCacheTrimmed(worker, stopping);
  }
  if (producer !== null)
    await startSweep({ ...shared, ...producer, ...as(producer.clerk) }, backend, once ? null : producer.sweepMs);
}
