import { resolve } from "node:path";
import { z } from "zod";
import { readCatalogue } from "./catalogue.ts";
import { address, type Environment, setting } from "./environment.ts";
import { gather, SettingsError, slipFor } from "./faults.ts";
import { seatTokenName } from "./forge-settings.ts";

export interface StoreSettings {
  redisUrl: string | null;
  dataDir: string;
}

export interface ListenSettings {
  host: string;
  port: number;
}

const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const NAMES =
  `FORGE_URL FORGE TOKEN APP_ID APP_KEY REPOS REVIEW REVIEW_TIEBREAK REVIEW_OPTIONAL REVIEW_QUORUM SEATS_FILE
  TRUSTED PROTECTED AUTOMERGE REQUIRE_CHECKS DAILY_USD MONTHLY_USD WEBHOOK_SECRET SWEEP_SECONDS BOARD_PASSWORD HOST PORT
  DATA_DIR DRAIN_SECONDS LOG_LEVEL WEBHOOK_URL`
    .split(/\s+/)
    .map((name) => `TIME_${name}`);

export function readStoreSettings(environment: Environment): StoreSettings {
  const url = z.url({ protocol: /^rediss?$/ }).optional();
  return {
    redisUrl: setting(environment, "REDIS_URL", url, "an address such as redis://127.0.0.1:6379, or unset it") ?? null,
    dataDir: resolve(environment.TIME_DATA_DIR ?? ".council"),
  };
}

export function readListenSettings(environment: Environment): ListenSettings {
  return gather<ListenSettings>({
    host: () => environment.TIME_HOST ?? "127.0.0.1",
    port: () =>
      setting(
        environment,
        "TIME_PORT",
        z.coerce.number().int().min(0).max(65_535).default(8377),
        "a port number, up to 65535",
      ),
  });
}

/** Where the forge delivers to. Only `init` and `doctor` read it. */
export function readWebhookUrl(environment: Environment): string | null {
  if (/^(none|off)$/i.test(environment.TIME_WEBHOOK_URL ?? "none")) return null;
  const fix = "the council's address as the forge reaches it, such as https://council.example.com, or none";
  const url = new URL(setting(environment, "TIME_WEBHOOK_URL", address, fix));
  url.pathname = url.pathname.replace(/(\/webhook)?\/*$/, "/webhook");
  return url.href;
}

export function readSweepMs(environment: Environment): number {
  const seconds = z.coerce.number().min(1).max(86_400).default(60);
  return Math.round(1000 * setting(environment, "TIME_SWEEP_SECONDS", seconds, "a number of seconds, from 1 to 86400"));
}

/** With the hand-back that follows, the default fits in the ten seconds that Docker allows unless told otherwise. */
export function readDrainMs(environment: Environment): number {
  const seconds = z.coerce.number().min(0).max(3_600).default(7);
  return Math.round(1000 * setting(environment, "TIME_DRAIN_SECONDS", seconds, "a number of seconds, up to 3600"));
}

export function readLogLevel(environment: Environment): LogLevel {
  const level = z.string().toLowerCase().pipe(z.enum(LOG_LEVELS)).default("info");
  return setting(environment, "TIME_LOG_LEVEL", level, `one of ${LOG_LEVELS.join(", ")}`);
}

/** A misspelt `TIME_AUTOMERGE=off` would otherwise merge. Names far from ours are other programs'. */
export function checkSpelling(environment: Environment): void {
  const tokens = [...readCatalogue(environment).seats.keys()].map(seatTokenName);
  const known = [...NAMES, ...tokens.flatMap((name) => [name, `${name}_APP_ID`, `${name}_APP_KEY`])];
  const faults = Object.keys(environment).flatMap((name) => {
    const meant = /^TIME_/i.test(name) && !known.includes(name) ? slipFor(name.toUpperCase(), known) : null;
    return meant === null ? [] : [`${name} is not a setting. Did you mean ${meant}?`];
  });
  if (faults.length > 0) throw new SettingsError(...faults);
}

/** The values in the environment that must never be logged, posted or sent to a model. */
export function secretsIn(environment: Environment): string[] {
  const secret = /^TIME_(TOKEN|APP_KEY|WEBHOOK_SECRET|BOARD_PASSWORD|SEAT_(?!.*_APP_ID$).*)$|_API_KEY$|_OAUTH_TOKEN$/;
  return Object.entries(environment).flatMap(([name, value]) => {
    if (secret.test(name)) return [value];
    return /_(URL|PROXY)$/i.test(name) && URL.canParse(value) ? [new URL(value).password] : [];
  });
}
