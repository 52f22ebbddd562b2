import { type Environment, namesForge, readClerkCredential, readSeatCredential, seatTokenName } from "@council/config";
import { type Credential, type Forge, openForge } from "@council/forge";
import { onRefusal } from "@council/forge/client";
import type { Part } from "@council/forge/inspect";
import { hasClerk } from "../logins.ts";
import type { Answers } from "./answers.ts";

/** The clerk or a seat, as an account on the forge. */
export interface Member {
  part: Part;
  /** `the clerk`, or `the seat haiku` */
  title: string;
  setting: string;
  /** In lower case: the account of its token or, without one that works, the name for a new account. */
  login: string;
  /** Null unless it has a credential that the forge accepts. */
  forge: Forge | null;
}

function clerkCredential(environment: Environment): Credential | null {
  return hasClerk(environment) ? readClerkCredential(environment) : null;
}

/** The clerk comes first. */
export function findMembers(
  { forge, bench, environment }: Answers,
  before: Environment,
  prefix: string,
): Promise<Member[]> {
  // Tokens that were made for one forge are not tried on another.
  const moved = !namesForge(before.TIME_FORGE_URL ?? forge.url, forge);

  async function find(part: Part, name: string, setting: string, credential: Credential | null): Promise<Member> {
    const opened = credential === null || moved ? null : await openForge(forge.kind, { url: forge.url, credential });
    const account = await opened?.whoami().catch(onRefusal([401, 403, 404], null));
    const login = (account?.login ?? prefix + name).toLowerCase();
    return {
      part,
      title: part === "clerk" ? "the clerk" : `the seat ${name}`,
      setting,
      login,
      forge: account ? opened : null,
    };
  }

  return Promise.all([
    find("clerk", "clerk", "TIME_TOKEN", clerkCredential(environment)),
    ...bench.enabled.map(({ name }) => find("seat", name, seatTokenName(name), readSeatCredential(environment, name))),
  ]);
}
