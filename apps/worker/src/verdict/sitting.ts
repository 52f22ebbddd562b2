import { fingerprint, type Sitting } from "@council/records";
import type { VerdictContext } from "../context.ts";

/** The operator's council, as the sweep and the board learn it. */
export function sittingOf({ bench, policy, account }: Pick<VerdictContext, "bench" | "policy" | "account">): Sitting {
  const seats = {
    standing: bench.standing.map(({ name }) => name),
    tieBreak: bench.tieBreak?.name ?? null,
    enabled: bench.enabled.map(({ name }) => name),
    quorum: bench.quorum,
  };
  return { ...seats, fingerprint: fingerprint(seats, policy, account.id) };
}
