import { createHash } from "node:crypto";
import type { Store } from "@council/queue";
import { type Pull, type PullRef, pullKey, type RepoName, type SeatName } from "@council/rules";
import { z } from "zod";
import * as shapes from "./shapes.ts";
import { DAY_MS, HOUR_MS, openTable, type Table, tableName } from "./table.ts";

/** A lock only keeps writes from tripping over each other, so a dead holder's may soon be taken. */
const LOCK_MS = 15_000;

/** Money, paid-for answers and the vendors' request limits. A dry run shares these with the service, and no others. */
export const PAID_TABLES = ["ledger", "answers", "pacing"].map(tableName);

/** All that the roles tell each other. It may vanish at any time: the forge is the record. */
export interface Records {
  /** Under the key `council`. */
  sitting: Table<shapes.Sitting>;
  /** By seat. They outlive their worker, so that a seat scaled to zero is still not taken for a person. */
  announcements: Table<shapes.Announcement>;
  /** By seat. */
  pauses: Table<shapes.Pause>;
  /** By `seatKey`. */
  orders: Table<shapes.Order>;
  /** By `seatKey`. */
  troubles: Table<shapes.Trouble>;
  /** Model answers that are paid for and perhaps not yet posted. */
  answers: Table<string>;
  /** From `council enqueue`, by pull request. */
  requests: Table<shapes.Request>;
  /** Comment commands that are dealt with, which saves asking the forge for their reactions. */
  commands: Table<boolean>;
  /** By pull request. They only let reads start early. */
  expectations: Table<shapes.Expectation>;
  /** The pull requests that have a commit as their head, by `headKey`. */
  heads: Table<number[]>;
  /** Whose turn it is: to merge into a base, to be updated from it, or to post as one account on a pull request. */
  locks: Table<string>;
  /** When the forge first said "try again later" about a merge. */
  busySince: Table<number>;
  /** Pull requests that the council has just merged, whose last webhooks need no look. */
  merged: Table<boolean>;
  /** Adds to a count that is kept for a day, and returns it. */
  count(key: string, amount: number): Promise<number>;
  /** By repository. */
  repos: Table<shapes.SweptRepo>;
  /** When each pull request, by number, began to wait for its turn to merge into a base. */
  line(base: string): Table<number>;
  /** By pull request number. */
  summaries(repo: RepoName): Table<shapes.Summary>;
}

export function openRecords(store: Store): Records {
  return {
    sitting: openTable(store, "sitting", shapes.sitting, 30 * DAY_MS),
    announcements: openTable(store, "announcements", shapes.announcement, 30 * DAY_MS),
    pauses: openTable(store, "pauses", shapes.pause, DAY_MS),
    orders: openTable(store, "orders", shapes.order, 7 * DAY_MS),
    troubles: openTable(store, "troubles", shapes.trouble, DAY_MS),
    answers: openTable(store, "answers", z.string(), 3 * DAY_MS),
    requests: openTable(store, "requests", shapes.request, DAY_MS),
    commands: openTable(store, "commands", z.boolean(), 30 * DAY_MS),
    expectations: openTable(store, "expectations", shapes.expectation, DAY_MS),
    heads: openTable(store, "heads", z.array(z.number()), 7 * DAY_MS),
    locks: openTable(store, "locks", z.string(), LOCK_MS),
    busySince: openTable(store, "busy-since", z.number(), HOUR_MS),
    merged: openTable(store, "merged", z.boolean(), HOUR_MS),
    count: async (key, amount) => (await store.add(tableName("counts"), [[key, amount]], DAY_MS))[0] ?? 0,
    repos: openTable(store, "repos", shapes.sweptRepo, 2 * DAY_MS),
    line: (base) => openTable(store, `line:${fingerprint(base)}`, z.number(), DAY_MS),
    summaries: (repo) => openTable(store, `summaries:${repo}`, shapes.summary, 7 * DAY_MS),
  };
}

export function seatKey(seat: SeatName, pull: PullRef): string {
  return `${seat}|${pullKey(pull)}`;
}

export function headKey(repo: RepoName, head: string): string {
  return `${repo}@${head}`;
}

export function fingerprint(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 16);
}

/** All that the sweep can see without a call for the pull request, and that could change the decision. */
export function sweepFingerprint(pull: Pull, sitting: string, settingsFile: string | null): string {
  const { head, base, draft, labels, updatedAt, defaultBranch } = pull;
  return fingerprint(head, base, draft, labels.toSorted(), updatedAt, defaultBranch, sitting, settingsFile);
}
