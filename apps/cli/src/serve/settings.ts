import {
  type Bench,
  type Caps,
  checkSpelling,
  type Environment,
  type ForgeAddress,
  findSeats,
  gather,
  gatherList,
  type ListenSettings,
  type LogLevel,
  type Policy,
  readBench,
  readCaps,
  readCatalogue,
  readDrainMs,
  readForgeAddress,
  readListenSettings,
  readLogLevel,
  readModelAccess,
  readPolicy,
  readRepos,
  readSeatCredential,
  readStoreSettings,
  readSweepMs,
  type SeatWithAccess,
  SettingsError,
  type StoreSettings,
  seatTokenName,
} from "@council/config";
import type { SeatName } from "@council/rules";
import { clerkLogin, hasClerk, type Login, seatLogin } from "../logins.ts";
import { checkTieBreakIdentity, likelySeats } from "../seating.ts";
import { isWhole, type Roles } from "./roles.ts";

export interface ServedSeat extends SeatWithAccess {
  login: Login;
  caps: Caps;
}

/** What a role does not use is null, and was not asked for. */
export interface ServeSettings {
  store: StoreSettings;
  listen: ListenSettings;
  logLevel: LogLevel;
  drainMs: number;
  forge: ForgeAddress | null;
  producer: { clerk: Login; repos: string[]; sweepMs: number; webhookSecret: string | null } | null;
  verdict: { clerk: Login; repos: string[]; bench: Bench; policy: Policy } | null;
  seats: ServedSeat[];
  boardPassword: string | null;
}

/** A process that runs only seats is not meant to have the clerk's token, so the fault names the seat's. */
function loneSeatLogin(environment: Environment, seat: SeatName): Login {
  if (hasClerk(environment) || readSeatCredential(environment, seat) !== null) return seatLogin(environment, seat);
  throw new SettingsError(
    `${seatTokenName(seat)} is not set. Set it to that seat's forge token, or to the clerk's to post through the clerk.`,
  );
}

function readSeats(environment: Environment, roles: Roles): ServedSeat[] {
  const named =
    roles.named.length > 0 ? findSeats(roles.named, readCatalogue(environment), "The role seat:<name>") : [];
  const seats = new Map([...(roles.seats ? likelySeats(environment) : []), ...named].map((seat) => [seat.name, seat]));
  return gatherList(
    [...seats.values()].map((seat) => (): ServedSeat => {
      const { model, ...rest } = gather({
        model: () => readModelAccess(environment, seat),
        login: () => (roles.verdict ? seatLogin : loneSeatLogin)(environment, seat.name),
        caps: () => readCaps(environment),
      });
      return { ...model, ...rest };
    }),
  );
}

function checkRoles(environment: Environment, roles: Roles, alone: boolean): void {
  if (alone && !isWhole(roles))
    throw new SettingsError("--once and --dry-run need the roles producer, verdict and seats. Name no role.");
  if (environment.REDIS_URL === undefined && !isWhole(roles)) {
    throw new SettingsError(
      "REDIS_URL is not set, and roles in separate processes meet only in Redis. Set it, or name no role.",
    );
  }
  if (roles.board && !roles.producer && environment.TIME_BOARD_PASSWORD === undefined) {
    throw new SettingsError(
      "TIME_BOARD_PASSWORD is not set, and the board is off without it. Set it to a long random password.",
    );
  }
}

/** `alone` is a run that must do all the work itself. */
export function readServeSettings(environment: Environment, roles: Roles, alone: boolean): ServeSettings {
  const clerk = (): Login => clerkLogin(environment);
  const repos = (): string[] => readRepos(environment);
  const usesForge = roles.producer || roles.verdict || roles.seats || roles.named.length > 0;
  return gather<ServeSettings & { checks: unknown }>({
    forge: () => (usesForge ? readForgeAddress(environment) : null),
    producer: () =>
      roles.producer
        ? gather({
            clerk,
            repos,
            sweepMs: () => readSweepMs(environment),
            webhookSecret: () => environment.TIME_WEBHOOK_SECRET ?? null,
          })
        : null,
    verdict: () =>
      roles.verdict
        ? gather({ clerk, repos, bench: () => readBench(environment), policy: () => readPolicy(environment) })
        : null,
    seats: () => readSeats(environment, roles),
    store: () => readStoreSettings(environment),
    listen: () => readListenSettings(environment),
    drainMs: () => readDrainMs(environment),
    logLevel: () => readLogLevel(environment),
    boardPassword: () => (roles.board ? (environment.TIME_BOARD_PASSWORD ?? null) : null),
    checks: () =>
      gatherList([
        () => checkRoles(environment, roles, alone),
        () => checkSpelling(environment),
        () =>
          roles.seats &&
          checkTieBreakIdentity(readBench(environment), (seat) =>
            JSON.stringify(seatLogin(environment, seat).credential),
          ),
      ]),
  });
}
