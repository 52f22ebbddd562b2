import { type Environment, readClerkCredential, readSeatCredential, seatTokenName } from "@council/config";
import type { Credential } from "@council/forge";
import type { SeatName } from "@council/rules";

/** A forge identity, with the setting that holds it. */
export interface Login {
  credential: Credential;
  setting: string;
}

export function hasClerk(environment: Environment): boolean {
  return "TIME_TOKEN" in environment || "TIME_APP_ID" in environment;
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
