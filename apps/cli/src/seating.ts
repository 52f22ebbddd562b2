import {
  type Bench,
  type Environment,
  findSeats,
  readBench,
  readCatalogue,
  type Seat,
  SettingsError,
  seatTokenName,
} from "@council/config";
import { type SeatName, seatsOf } from "@council/rules";

export function seatsVoting(bench: Bench): SeatName[] {
  return seatsOf({ standing: bench.standing.map(({ name }) => name), tieBreak: bench.tieBreak?.name ?? null });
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
