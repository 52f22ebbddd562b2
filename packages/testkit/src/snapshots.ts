import {
  type Account,
  type Answer,
  type Comment,
  type Council,
  type Review,
  type Revision,
  type SeenRecord,
  type Snapshot,
  writeBeatMarker,
  writeSeatMarker,
} from "@council/rules";

/** Builders for tests of the rules: a pull request by a person, with green checks, first seen ten minutes ago. */

function account(id: number, login: string, bot = false): Account {
  return { id, login, bot };
}

export const ACCOUNTS = {
  clerk: account(1, "council"),
  author: account(2, "author"),
  maintainer: account(3, "maintainer"),
  owner: account(4, "owner"),
  stranger: account(5, "stranger"),
  app: account(6, "updater[bot]", true),
  haiku: account(11, "first-seat"),
  opus: account(12, "second-seat"),
  terra: account(13, "third-seat"),
  kimi: account(14, "fourth-seat"),
};

export type TestSeat = "haiku" | "opus" | "terra" | "kimi";

export const NOW = Date.UTC(2027, 0, 4, 12);
export const FIRST_SEEN = NOW - 600_000;
export const HERE: Revision = { head: "a".repeat(40), base: "main" };
export const ELSEWHERE: Revision = { head: "b".repeat(40), base: "main" };

export function councilOf(
  standing: TestSeat[],
  tieBreak: TestSeat | null = null,
  more: Partial<Council> = {},
): Council {
  const seats = tieBreak === null ? standing : [...standing, tieBreak];
  return {
    clerk: ACCOUNTS.clerk,
    standing,
    tieBreak,
    quorum: 1,
    accounts: new Map(seats.map((seat) => [seat, ACCOUNTS[seat]])),
    trustedLogins: [],
    protectedPaths: [],
    automerge: "on",
    requireChecks: "on",
    ...more,
  };
}

/** `snapshotOf` numbers reviews in the order given, from 1. */
export function bareReview(author: Account | null, state: Review["state"], more: Partial<Review> = {}): Review {
  return { id: 0, author, state, body: "", commit: HERE.head, submittedAt: NOW - 60_000, url: "", ...more };
}

export function seatReview(
  seat: TestSeat,
  vote: Answer["vote"],
  on: Revision = HERE,
  more: Partial<Review> = {},
): Review {
  const marker = writeSeatMarker({ seat, ...on, vote, read: null, summary: "The cause.", findings: [], anchors: [] });
  const state = vote === "abstain" ? "comment" : vote;
  return bareReview(ACCOUNTS[seat], state, { body: `A review.\n\n${marker}`, commit: on.head, ...more });
}

export function handOverBeat(
  cause: string,
  after: number,
  on: Revision = HERE,
  author: Account = ACCOUNTS.clerk,
): Comment {
  return {
    id: 100,
    author,
    body: `Over to you.\n\n${writeBeatMarker({ beat: "needs-human", v: 1, ...on, cause, after })}`,
  };
}

export function seenRecord(more: Partial<SeenRecord> = {}): SeenRecord {
  const status = { state: "pending", description: "", url: "", author: ACCOUNTS.clerk, createdAt: FIRST_SEEN } as const;
  return { ...status, v: 1, pull: 7, base: HERE.base, after: 0, ...more };
}

export function snapshotOf(
  reviews: Review[],
  more: Partial<Omit<Snapshot, "pull">> & { pull?: Partial<Snapshot["pull"]> } = {},
): Snapshot {
  const { clerk, author, maintainer, owner, haiku, opus, terra, kimi, app } = ACCOUNTS;
  return {
    now: NOW,
    reviews: reviews.map((review, index) => ({ ...review, id: index + 1 })),
    comments: [],
    timeline: [],
    checks: [{ name: "ci", state: "green" }],
    records: [seenRecord()],
    branch: { tip: "c".repeat(40), requiredChecks: [], requiresMergeQueue: false },
    writers: [clerk, author, maintainer, owner, haiku, opus, terra, kimi, app].map(({ id }) => id),
    possibleWriters: [],
    reviewsCanMove: false,
    request: null,
    earlierHeads: [],
    change: { paths: ["src/cart.ts"], baseRewritten: false },
    settingsFault: null,
    ...more,
    pull: {
      repo: "acme/shop",
      number: 7,
      ...HERE,
      state: "open",
      draft: false,
      title: "A change",
      description: "",
      author,
      labels: [],
      updatedAt: NOW - 60_000,
      defaultBranch: "main",
      url: "https://git.example.com/acme/shop/pulls/7",
      ...more.pull,
    },
  };
}
