import type { Forge, ForgeWriter } from "@council/forge";
import { type Backend, type BackendOptions, openBackend, openClient, type Store } from "@council/queue";
import { PAID_TABLES } from "@council/records";
import { type Comment, type PostedStatus, type PullRef, pullKey, type Review } from "@council/rules";
import type { Logger } from "pino";
import type { Identity } from "../sign-in.ts";

/** Above any id that a forge has given. */
const FIRST_ID = 2 ** 48;

/**
 * Queues of its own, in memory, so that a dry run takes no job from a running service. Money is real even so: it shares
 * the ledger, and the answers that it pays for are the service's to post later.
 */
export async function openDryBackend(options: BackendOptions): Promise<Backend> {
  const real = await openClient(options);
  const own = await openBackend({ ...options, redisUrl: null, dataDir: null });
  const of = (table: string): Store => (PAID_TABLES.includes(table) ? real.store : own.store);
  const store: Store = {
    get: (table, ...rest) => of(table).get(table, ...rest),
    list: (table) => of(table).list(table),
    put: (table, ...rest) => of(table).put(table, ...rest),
    claim: (table, ...rest) => of(table).claim(table, ...rest),
    remove: (table, ...rest) => of(table).remove(table, ...rest),
    add: (table, ...rest) => of(table).add(table, ...rest),
  };
  return { ...own, store, close: () => own.close().then(real.close) };
}

/** Makes identities that log their writes and keep them in memory, where all of them read them back. */
export function dryRunner(log: Logger): (identity: Identity) => Identity {
  const reviews = new Map<string, Review[]>();
  const comments = new Map<string, Comment[]>();
  const statuses = new Map<string, PostedStatus[]>();
  let id = FIRST_ID;

  function keep<Row>(rows: Map<string, Row[]>, key: string, row: Row): void {
    rows.set(key, [...(rows.get(key) ?? []), row]);
  }

  return ({ forge: real, account: author }) => {
    function would(pull: PullRef, what: string, body?: string): void {
      log.info({ repo: pull.repo, pull: pull.number, as: author.login, body }, `dry run: would ${what}`);
    }
    async function comment(pull: PullRef, body: string): Promise<void> {
      would(pull, "comment", body);
      keep(comments, pullKey(pull), { id: id++, author, body });
    }
    const writer: ForgeWriter = {
      async postReview(pull, { head, state, bodyWithoutAnchors: body }) {
        would(pull, `post a review (${state})`, body);
        keep(reviews, pullKey(pull), { id: id++, author, state, body, commit: head, submittedAt: real.now(), url: "" });
      },
      postComment: comment,
      editComment: (pull, _commentId, body) => comment(pull, body),
      acknowledge: async (pull) => would(pull, "react to a command"),
      ensureLabel: async (pull, name, wanted) => would(pull, `put the label ${name} ${wanted}`),
      postStatus: async (repo, head, status) =>
        keep(statuses, repo + head, { ...status, author, createdAt: real.now() }),
      async merge(pull) {
        would(pull, "merge");
        return { is: "merged" };
      },
      // Only a merge that the forge refused leads to these two.
      dismissReview: async () => "not-allowed",
      updateBranch: async () => ({ is: "refused", message: "this is a dry run" }),
    };
    // Nothing is really merged, so the line of merges has no check for conflicts to wait for.
    const { unmergeable: _, ...reader } = real;
    const forge: Forge = {
      ...reader,
      ...writer,
      reviews: async (pull) => [...(await real.reviews(pull)), ...(reviews.get(pullKey(pull)) ?? [])],
      comments: async (pull) => [...(await real.comments(pull)), ...(comments.get(pullKey(pull)) ?? [])],
      async checks(repo, head) {
        const { checks, council } = await real.checks(repo, head);
        return { checks, council: [...council, ...(statuses.get(repo + head) ?? [])] };
      },
    };
    return { forge, account: author };
  };
}
