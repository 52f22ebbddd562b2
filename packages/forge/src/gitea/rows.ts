import type { Account } from "@council/rules";
import { z } from "zod";

/** `Ghost`, who stands in for every deleted account. Other ids below zero are Gitea's own, such as Actions at -2. */
const GHOST_ID = -1;

export const accountRow = z
  .object({ id: z.number(), login: z.string() })
  .transform(({ id, login }): Account => ({ id, login, bot: id < 0 }));

/** Null for a deleted account, and on a status that the Actions account posted. */
export const authorRow = accountRow
  .nullish()
  .transform((account) => (account?.id === GHOST_ID ? null : (account ?? null)));

/** Times carry the server's own offset. */
export const timeRow = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

export const labelRow = z.object({ id: z.number(), name: z.string() });
