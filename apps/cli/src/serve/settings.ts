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
  readClerkCredential,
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
  type Seat,
  type SeatWithAccess,
  SettingsError,
  type StoreSettings,
  seatTokenName,
} from "@council/config";
import type { SeatName } from "@council/rules";
import type { Login } from "../workplace.ts";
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

export function clerkLogin(environment: Environment): Login {
  const credential = readClerkCredential(environment);
  return { credential, setting: credential.kind === "app" ? "TIME_APP_KEY" : "TIME_TOKEN" };
}

export function seatLogin(environment: Environment, seat: SeatName): Login {
  const credential = readSeatCredential(environment, seat);
  if (credential === null) return clerkLogin(environment);
  return { credential, setting: seatTokenName(seat) + (credential.kind === "app" ? "_APP_KEY" : "") };
}

/** A process that runs only seats is not meant to have the clerk's token, so the fault names the seat's. */
function loneSeatLogin(environment: Environment, seat: SeatName): Login {
  const hasClerk = "TIME_TOKEN" in environment || "TIME_APP_ID" in environment;
  if (hasClerk || readSeatCredential(environment, seat) !== null) return seatLogin(environment, seat);
  throw new SettingsError(
    `${seatTokenName(seat)} is not set. Set it to that seat's forge token, or to the clerk's to post through the clerk.`,
  );
}

/** `identityOf` gives one value for seats that post as one account. */
export function checkTieBreakIdentity({ standing, tieBreak }: Bench, identityOf: (seat: SeatName) => unknown): void {
  const twin = tieBreak && standing.find(({ name }) => identityOf(name) === identityOf(tieBreak.name));
  if (!tieBreak || !twin) return;
  throw new SettingsError(
    `The tie-break seat ${tieBreak.name} and the standing seat ${twin.name} would post as one account, and so share one vote. Set ${seatTokenName(tieBreak.name)} to the token of an account of its own.`,
  );
}

/** The seats that the operator meant, as far as they can be told, so that their faults are reported with the list's. */
export function likelySeats(environment: Environment): Seat[] {
  try {
    return readBench(environment).enabled;
  } catch {
    const specs = [environment.TIME_REVIEW, environment.TIME_REVIEW_TIEBREAK].join(",").split(",");
    return specs.flatMap((spec) => {
      try {
        return findSeats([spec], readCatalogue(environment), "");
      } catch {
        return [];
      }
    });
  }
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
