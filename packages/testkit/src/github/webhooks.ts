import { createHmac, randomUUID } from "node:crypto";
import { listedPullJson } from "./pull-shapes.ts";
import { type Json, repoJson, userJson } from "./shapes.ts";
import type { Pull, Repo, User, World } from "./state.ts";

/** How long Enterprise Server waits for a receiver. */
const DELIVERY_DEADLINE_MS = 30_000;

/** Sends a signed delivery in the background. As on GitHub, one that fails is lost. */
export function deliver(world: World, repo: Repo, sender: User, event: string, payload: () => Json): void {
  if (repo.webhooks.length === 0 || world.stopping.aborted) return;
  const body = JSON.stringify({ ...payload(), repository: repoJson(world, repo), sender: userJson(world, sender) });
  for (const { url, secret } of repo.webhooks) {
    const headers = {
      "content-type": "application/json",
      "user-agent": "GitHub-Hookshot/stand-in",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    fetch(url, { method: "POST", headers, body, redirect: "manual", signal: AbortSignal.timeout(DELIVERY_DEADLINE_MS) })
      .then((response) => response.arrayBuffer())
      .catch(() => {});
  }
}

export function pullChanged(world: World, pull: Pull, by: User, action: string, details: Json = {}): void {
  pull.updatedAt = Date.now();
  deliver(world, pull.repo, by, "pull_request", () => ({
    ...details,
    action,
    number: pull.number,
    pull_request: { ...listedPullJson(world, pull), merged: pull.mergeCommit !== null },
  }));
}
