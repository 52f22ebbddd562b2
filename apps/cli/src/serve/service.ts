import { type Environment, quorumWarning } from "@council/config";
import { startSweep } from "@council/producer";
import type { Backend } from "@council/queue";
import { openCounters, openLedger, openRecords } from "@council/records";
import { prepareRoute } from "@council/seats";
import type { Redactor } from "@council/wording";
import { keepGitCacheTrimmed, settingsReader, startSeat, startVerdict } from "@council/worker";
import type { Logger } from "pino";
import { gitCacheIn } from "../git-cache.ts";
import type { Login } from "../logins.ts";
import { checkTieBreakIdentity, seatsVoting } from "../seating.ts";
import type { Identity } from "../sign-in.ts";
import type { ServeSettings } from "./settings.ts";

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

/** A seat that another process serves is taken to have an account of its own. */
function checkSeating({ settings: { verdict, seats }, log }: Service, identities: Identities): void {
  if (verdict === null) return;
  const { bench } = verdict;
  const identityOf = (name: string): unknown => {
    const served = seats.find(({ seat }) => seat.name === name);
    return served === undefined ? name : identities.get(served.login.setting)?.account.id;
  };
  checkTieBreakIdentity(bench, identityOf);
  const warning = quorumWarning(bench.quorum, new Set(seatsVoting(bench).map(identityOf)).size);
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
