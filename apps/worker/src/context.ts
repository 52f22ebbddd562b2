import type { GitCache } from "@council/changes";
import type { Bench, Caps, Policy, SeatWithAccess } from "@council/config";
import type { Forge } from "@council/forge";
import type { QueueClient } from "@council/queue";
import type { Counters, Ledger, Records } from "@council/records";
import type { Account, SeatName } from "@council/rules";
import type { Logger } from "pino";
import type { SettingsReader } from "./verdict/settings.ts";

/** What every job works with. `forge` acts as `account`. */
export interface WorkerContext {
  forge: Forge;
  account: Account;
  git: GitCache;
  queue: QueueClient;
  records: Records;
  counters: Counters;
  log: Logger;
  redact(text: string): string;
}

/** Here `account` is the clerk. */
export interface VerdictContext extends WorkerContext {
  repos: string[];
  bench: Bench;
  policy: Policy;
  settings: SettingsReader;
  /** The running job's. */
  signal?: AbortSignal;
  /** How `explain` learns the account of a seat whose worker is not running. */
  unannounced?(seat: SeatName): Promise<Account | null>;
}

export interface SeatContext extends WorkerContext, SeatWithAccess {
  ledger: Ledger;
  caps: Caps;
}
