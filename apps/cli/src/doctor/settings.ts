import {
  type Bench,
  checkSpelling,
  type Environment,
  type ForgeAddress,
  type ListenSettings,
  type Policy,
  readBench,
  readCaps,
  readDrainMs,
  readForgeAddress,
  readListenSettings,
  readLogLevel,
  readPolicy,
  readRepos,
  readStoreSettings,
  readSweepMs,
  readWebhookUrl,
  type Seat,
  type StoreSettings,
} from "@council/config";
import { clerkLogin, type Login } from "../logins.ts";
import { likelySeats } from "../seating.ts";
import { type Finding, faultsOf, ok, warning } from "./findings.ts";

/** Each is null where it is at fault. The checks that need it are then skipped, and the others go on. */
export interface Settings {
  environment: Environment;
  forge: ForgeAddress | null;
  clerk: Login | null;
  repos: string[] | null;
  bench: Bench | null;
  /** Those that can be told even from a faulty list. */
  seats: Seat[];
  policy: Policy | null;
  store: StoreSettings | null;
  listen: ListenSettings | null;
  webhookUrl: string | null;
}

function familyWarning({ standing }: Bench): Finding[] {
  const [family, ...others] = new Set(standing.map((seat) => seat.family));
  if (others.length > 0) return [];
  return [
    warning(
      `All standing seats are of one family (${family}), so they tend to miss the same things. Add a seat of another to TIME_REVIEW; council seats lists them.`,
    ),
  ];
}

export function readSettings(environment: Environment): { settings: Settings; findings: Finding[] } {
  const findings: Finding[] = [];
  function read<Value>(reader: (environment: Environment) => Value): Value | null {
    try {
      return reader(environment);
    } catch (error) {
      findings.push(...faultsOf(error));
      return null;
    }
  }
  const settings: Settings = {
    environment,
    forge: read(readForgeAddress),
    clerk: read(clerkLogin),
    repos: read(readRepos),
    bench: read(readBench),
    seats: likelySeats(environment),
    policy: read(readPolicy),
    store: read(readStoreSettings),
    listen: read(readListenSettings),
    webhookUrl: read(readWebhookUrl),
  };
  for (const reader of [readCaps, readSweepMs, readDrainMs, readLogLevel, checkSpelling]) read<unknown>(reader);
  if (findings.length === 0) findings.push(ok("The settings can be read."));
  if (settings.bench !== null) findings.push(...familyWarning(settings.bench));
  return { settings, findings };
}
