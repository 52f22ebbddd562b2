import { createHmac, timingSafeEqual } from "node:crypto";
import { STATUS_CONTEXT } from "@council/rules";
import { z } from "zod";
import type { Delivery, ForgeKind, Nudge } from "./forge.ts";

/** By lower-case name, as Node gives them. */
export type DeliveryHeaders = Record<string, string | string[] | undefined>;

type Topic = Extract<Delivery, { is: "nudge" }>["event"];

/** What a payload is a nudge for, or null when it cannot change a decision. */
type Reading = { nudge: Nudge; event: Topic } | null;

const LABEL_ACTIONS = ["labeled", "unlabeled", "label_updated", "label_cleared"];
const FRESH_ACTIONS = ["opened", "synchronize", "synchronized"];
const IDLE_ACTIONS = ["assigned", "unassigned", "milestoned", "demilestoned"];

const repoName = z
  .string()
  .regex(/^(?!\.\.?\/)[\w.-]{1,100}\/(?!\.\.?$)[\w.-]{1,100}$/)
  .toLowerCase();
const sha = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
const numbered = z.object({ number: z.int().positive() });
const inRepository = z.object({ repository: z.object({ full_name: repoName }) });
const fromSender = z.object({ sender: z.object({ id: z.int() }) });
const checkResult = z.object({ head_sha: sha });

const pullEvent = inRepository.extend({ action: z.string(), pull_request: numbered }).transform((payload) => {
  const { action, pull_request } = payload;
  if (IDLE_ACTIONS.includes(action)) return null;
  const event = LABEL_ACTIONS.includes(action) ? "label" : "other";
  return aboutPull(payload, pull_request.number, event, FRESH_ACTIONS.includes(action));
});

const described = z
  .object({
    pull_request: z.object({
      draft: z.literal(false),
      head: z.object({ sha }),
      base: z.object({ ref: z.string(), sha }),
      user: z.object({ id: z.int(), login: z.string(), type: z.string().optional() }),
    }),
  })
  .transform(({ pull_request: { head, base, user } }) => {
    const author = { id: user.id, login: user.login, bot: user.type === "Bot" || user.id < 0 };
    return { head: head.sha, base: base.ref, baseTip: base.sha, author };
  });

const reviewEvent = inRepository
  .extend({ pull_request: numbered })
  .transform((payload) => aboutPull(payload, payload.pull_request.number, "review"));

const commentEvent = inRepository
  .extend({ issue: numbered.extend({ pull_request: z.object({}).nullish() }) })
  .transform((payload) => (payload.issue.pull_request ? aboutPull(payload, payload.issue.number, "comment") : null));

const statusEvent = inRepository
  .extend({ sha, state: z.string(), context: z.string() })
  .transform((payload) =>
    payload.context === STATUS_CONTEXT || payload.state === "pending" ? null : aboutCommit(payload, payload.sha),
  );

// A fork's check names no pull request, so checks are always about the commit.
const checkRunEvent = inRepository
  .extend({ action: z.string(), check_run: checkResult })
  .transform((payload) => (payload.action === "completed" ? aboutCommit(payload, payload.check_run.head_sha) : null));

const checkSuiteEvent = inRepository
  .extend({ action: z.string(), check_suite: checkResult })
  .transform((payload) => (payload.action === "completed" ? aboutCommit(payload, payload.check_suite.head_sha) : null));

const EVENTS = new Map<string, z.ZodType<Reading>>([
  ["pull_request", pullEvent],
  ["pull_request_review", reviewEvent],
  // Gitea's and Forgejo's names for the three kinds of review.
  ["pull_request_approved", reviewEvent],
  ["pull_request_rejected", reviewEvent],
  ["pull_request_comment", reviewEvent],
  ["issue_comment", commentEvent],
  ["status", statusEvent],
  ["check_run", checkRunEvent],
  ["check_suite", checkSuiteEvent],
]);

/** `kind` comes from the settings, never from the headers: Gitea and Forgejo send GitHub's as well as their own. */
export function readDelivery(kind: ForgeKind, secret: string, headers: DeliveryHeaders, rawBody: Buffer): Delivery {
  if (!isSigned(kind, secret, headers, rawBody)) return { is: "bad-signature" };
  const event =
    kind === "github" ? headers["x-github-event"] : (headers["x-forgejo-event"] ?? headers["x-gitea-event"]);
  const payload = parseJson(payloadOf(headers, rawBody).toString());
  if (typeof event !== "string" || payload === undefined) return { is: "malformed" };
  const reading = EVENTS.get(event)?.safeParse(payload);
  if (reading?.success === false) return { is: "malformed" };
  if (!reading?.data) return { is: "ignored" };
  const { nudge } = reading.data;
  const says = nudge.about === "pull" && nudge.fresh ? described.safeParse(payload).data : undefined;
  return { is: "nudge", ...reading.data, senderId: fromSender.safeParse(payload).data?.sender.id ?? null, says };
}

function isSigned(kind: ForgeKind, secret: string, headers: DeliveryHeaders, rawBody: Buffer): boolean {
  const given =
    kind === "github"
      ? /^sha256=(.*)$/.exec(String(headers["x-hub-signature-256"]))?.[1]
      : (headers["x-forgejo-signature"] ?? headers["x-gitea-signature"]);
  if (secret === "" || typeof given !== "string" || !/^[0-9a-f]{64}$/.test(given)) return false;
  // Of a form, GitHub signs the bytes that it sends, and Gitea the JSON inside them.
  const signed = kind === "github" ? rawBody : payloadOf(headers, rawBody);
  return timingSafeEqual(Buffer.from(given, "hex"), createHmac("sha256", secret).update(signed).digest());
}

function payloadOf(headers: DeliveryHeaders, rawBody: Buffer): Buffer | string {
  const isForm = /^application\/x-www-form-urlencoded/i.test(String(headers["content-type"]));
  return isForm ? (new URLSearchParams(rawBody.toString()).get("payload") ?? "") : rawBody;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function aboutPull(payload: z.output<typeof inRepository>, number: number, event: Topic, fresh = false): Reading {
  return { nudge: { about: "pull", pull: { repo: payload.repository.full_name, number }, fresh }, event };
}

function aboutCommit(payload: z.output<typeof inRepository>, head: string): Reading {
  return { nudge: { about: "commit", repo: payload.repository.full_name, head }, event: "other" };
}
