// The bare script: the fewest forge calls that review and merge, with no check, model, queue or record.
import { setTimeout as sleep } from "node:timers/promises";
import type { LabUser } from "@council/testkit";
import type { Pull } from "./pulls.ts";
import type { Stage } from "./stage.ts";

const DEADLINE_MS = 120_000;
const RETRY_MS = 100;

type Target = Pick<Pull, "repo" | "number" | "head">;

interface Request {
  method: string;
  /** What follows the pull request's own path. */
  path: string;
  accept?: string;
  body?: object;
}

const DIALECTS = {
  gitea: {
    api: "/api/v1",
    approve: "APPROVED",
    diff: { method: "GET", path: ".diff" },
    merge: (head: string): Request => ({ method: "POST", path: "/merge", body: { Do: "merge", head_commit_id: head } }),
  },
  github: {
    api: "/api/v3",
    approve: "APPROVE",
    diff: { method: "GET", path: "", accept: "application/vnd.github.diff" },
    merge: (head: string): Request => ({ method: "PUT", path: "/merge", body: { sha: head } }),
  },
};

async function send({ world, tapUrl }: Stage, by: LabUser, pull: Target, request: Request): Promise<string> {
  const { method, path, accept = "application/json", body } = request;
  const url = `${tapUrl}${DIALECTS[world.lab.kind].api}/repos/${pull.repo.name}/pulls/${pull.number}${path}`;
  const headers = { authorization: `token ${by.token}`, accept, "content-type": "application/json" };
  const signal = AbortSignal.timeout(DEADLINE_MS);
  for (; ; await sleep(RETRY_MS)) {
    const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal });
    const text = await response.text();
    if (response.ok) return text;
    if (!/try again later/i.test(text)) throw new Error(`${method} ${url}: ${response.status} ${text}`);
  }
}

export function readDiff(stage: Stage, pull: Target): Promise<string> {
  return send(stage, stage.world.users.clerk, pull, DIALECTS[stage.world.lab.kind].diff);
}

/** Reads the pull request and its diff at once, then posts every seat's review at once. */
export async function bareReview(stage: Stage, pull: Target): Promise<void> {
  const { users, seats, lab } = stage.world;
  await Promise.all([send(stage, users.clerk, pull, { method: "GET", path: "" }), readDiff(stage, pull)]);
  const body = { event: DIALECTS[lab.kind].approve, body: "Approved.", commit_id: pull.head };
  await Promise.all(
    Object.values(seats).map((seat) => send(stage, seat, pull, { method: "POST", path: "/reviews", body })),
  );
}

export async function bareMerge(stage: Stage, pull: Target): Promise<void> {
  await send(stage, stage.world.users.clerk, pull, DIALECTS[stage.world.lab.kind].merge(pull.head));
}
