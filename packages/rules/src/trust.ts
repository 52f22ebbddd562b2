import type { Council, Snapshot } from "./council.ts";
import type { Account } from "./pull.ts";

/** A seat that posts through the clerk does not make the clerk's account a seat's. */
export function isSeatAccount(account: Account, council: Pick<Council, "clerk" | "accounts">): boolean {
  return account.id !== council.clerk.id && [...council.accounts.values()].some((seat) => seat?.id === account.id);
}

export function isPerson(account: Account | null, writers: Snapshot["writers"], council: Council): boolean {
  return account !== null && !account.bot && writers.includes(account.id) && !isSeatAccount(account, council);
}

export function isTrusted(account: Account | null, writers: Snapshot["writers"], council: Council): boolean {
  return (
    account !== null &&
    (account.id === council.clerk.id ||
      isSeatAccount(account, council) ||
      isPerson(account, writers, council) ||
      council.trustedLogins.includes(account.login.toLowerCase()))
  );
}
