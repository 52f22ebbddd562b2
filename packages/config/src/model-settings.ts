import { z } from "zod";
import { address, childEnvironment, type Environment, setting } from "./environment.ts";
import { gather } from "./faults.ts";
import type { ModelAccess, RouteName, Seat } from "./seat.ts";

export interface SeatWithAccess {
  seat: Seat;
  access: ModelAccess;
}

const VENDORS: Partial<Record<RouteName, string>> = {
  anthropic: "ANTHROPIC",
  "claude-code": "ANTHROPIC",
  codex: "CODEX",
  venice: "VENICE",
};

/** The variable that holds a seat's model key, if it needs one. */
export function keyVariableOf(seat: Seat): string | null {
  const vendor = VENDORS[seat.route];
  return seat.keyVariable ?? (vendor === undefined ? null : `${vendor}_API_KEY`);
}

export function readModelAccess(environment: Environment, listed: Seat): SeatWithAccess {
  const vendor = VENDORS[listed.route];
  const keyVariable = keyVariableOf(listed);
  const subscription = vendor === "ANTHROPIC" ? (environment.CLAUDE_CODE_OAUTH_TOKEN ?? null) : null;
  // Only the Claude Code CLI takes a subscription's token.
  const bySubscription = subscription !== null && keyVariable !== null && !(keyVariable in environment);
  const seat: Seat = bySubscription ? { ...listed, route: "claude-code" } : listed;
  const access = gather<ModelAccess>({
    key: () =>
      keyVariable === null || bySubscription
        ? null
        : setting(
            environment,
            keyVariable,
            z.string().regex(/^[!-~]+$/),
            `the model key for the ${seat.provider} seats`,
          ),
    subscriptionToken: () => (bySubscription ? subscription : null),
    baseUrl: () =>
      seat.baseUrl ??
      (vendor &&
        setting(environment, `${vendor}_BASE_URL`, address.optional(), "an http or https address, or unset it")) ??
      null,
    environment: () => childEnvironment(environment, seat.passVariables),
  });
  return { seat, access };
}
