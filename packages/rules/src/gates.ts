import { type Council, HOLD_LABEL, hasLabel, type Snapshot } from "./council.ts";
import { ALWAYS_PROTECTED, matchesBranch, matchesCheck, matchingPaths } from "./patterns.ts";
import { type Check, STATUS_CONTEXT } from "./pull.ts";
import type { HandOver, Step, WaitReason } from "./step.ts";
import { isTrusted } from "./trust.ts";
import type { Ballot } from "./votes.ts";

/** How long a CI system gets to register its checks, so that a quick linter does not pass for all of them. */
const CHECKS_REGISTER_MS = 30_000;

export type Block = Extract<Step, { do: "wait" | "hand-over" }>;

/** What stops the merge at each gate, or null where it is open. */
export type Gates = Record<"objections" | "checks" | "person" | "allowed" | "forge", Block | null>;

function wait(why: WaitReason): Block {
  return { do: "wait", why };
}

function handOver(why: HandOver): Block {
  return { do: "hand-over", why };
}

function objectionsGate({ objectors }: Ballot): Block | null {
  return objectors.length > 0 ? wait({ for: "objection", logins: objectors.map(({ login }) => login) }) : null;
}

function checksGate({ checks, branch, records, now }: Snapshot, { requireChecks }: Council): Block | null {
  const named = (state: Check["state"]): string[] =>
    checks.filter((check) => check.state === state).map(({ name }) => name);
  if (named("red").length > 0) return wait({ for: "red-checks", names: named("red") });
  if (named("pending").length > 0) return wait({ for: "pending-checks", names: named("pending") });

  // A pattern that the council's own status satisfies says nothing about the real CI.
  const required = [
    ...new Set([...(Array.isArray(requireChecks) ? requireChecks : []), ...branch.requiredChecks]),
  ].filter((pattern) => !matchesCheck(STATUS_CONTEXT, pattern));
  const missing = required.filter((pattern) => !checks.some(({ name }) => matchesCheck(name, pattern)));
  if (missing.length > 0) return wait({ for: "missing-checks", names: missing });
  if (required.length > 0 || requireChecks === "off") return null;

  if (checks.length === 0) return wait({ for: "any-check" });
  const inMs = (records[0]?.createdAt ?? now) + CHECKS_REGISTER_MS - now;
  return inMs > 0 ? wait({ for: "late-checks", inMs }) : null;
}

function personGate({ pull, change, writers }: Snapshot, council: Council, ballot: Ballot): Block | null {
  if (change === null) return wait({ for: "change" });
  if (change.baseRewritten) return handOver({ cause: "base-rewritten" });
  if (ballot.others.some(({ person, vote }) => person && vote === "approve")) return null;
  if (!isTrusted(pull.author, writers, council)) return handOver({ cause: "stranger" });
  const paths = matchingPaths(change.paths, [...ALWAYS_PROTECTED, ...council.protectedPaths]);
  return paths.length > 0 ? handOver({ cause: "protected", paths }) : null;
}

function allowedGate({ pull }: Snapshot, { automerge }: Council): Block | null {
  if (hasLabel(pull, HOLD_LABEL)) return wait({ for: "hold" });
  const allowed = Array.isArray(automerge)
    ? matchesBranch(pull.base, automerge)
    : automerge === "on" && pull.base === pull.defaultBranch;
  return allowed ? null : wait({ for: "automerge", base: pull.base });
}

export function readGates(snapshot: Snapshot, council: Council, ballot: Ballot): Gates {
  return {
    objections: objectionsGate(ballot),
    checks: checksGate(snapshot, council),
    person: personGate(snapshot, council, ballot),
    allowed: allowedGate(snapshot, council),
    forge: snapshot.branch.requiresMergeQueue ? handOver({ cause: "merge-queue" }) : null,
  };
}

/** What needs a person comes before the checks, so that they hear of it while CI still runs. */
export function firstBlock(gates: Gates): Block | null {
  return gates.objections ?? gates.person ?? gates.allowed ?? gates.checks ?? gates.forge;
}
