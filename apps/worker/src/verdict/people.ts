import type { ForgeReader } from "@council/forge";
import { type Account, type Council, isSeatAccount, type Pull, type Review, type Snapshot } from "@council/rules";
import type { OpenCommand } from "./commands.ts";
import type { DependentReads } from "./head-start.ts";

export type Rights = Pick<Snapshot, "writers" | "possibleWriters">;

/** The rights of everybody who wrote the pull request, voted on it or gave a command. */
export async function readRights(
  forge: ForgeReader,
  dependent: DependentReads,
  pull: Pull,
  bareVotes: Review[],
  commands: OpenCommand[],
  seating: Pick<Council, "clerk" | "accounts">,
): Promise<Rights> {
  function candidates(accounts: (Account | null)[]): Account[] {
    const known = accounts.filter(
      (account): account is Account => account?.bot === false && !isSeatAccount(account, seating),
    );
    return [...new Map(known.map((account) => [account.id, account])).values()];
  }
  const involved = candidates([
    pull.author,
    ...bareVotes.map(({ author }) => author),
    ...commands.map(({ comment }) => comment.author),
  ]);
  const writers = (await dependent.writers(involved)).map(({ id }) => id);
  // Only those who would stop the merge get the benefit of the doubt.
  const doubted = candidates([
    ...bareVotes.filter(({ state }) => state === "object").map(({ author }) => author),
    ...commands.filter(({ command }) => command === "hold").map(({ comment }) => comment.author),
  ]).filter(({ id }) => !writers.includes(id));
  const possible = doubted.length > 0 ? await forge.unconfirmedWriters?.(pull.repo, doubted) : [];
  return { writers, possibleWriters: possible?.map(({ id }) => id) ?? [] };
}
