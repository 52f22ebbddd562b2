import { Octokit } from "@octokit/core";
import { throttling } from "@octokit/plugin-throttling";
import { type Connection, toForgeError } from "../client.ts";
import { ForgeError } from "../forge.ts";

export interface Site {
  /** The address as a browser shows it. */
  web: string;
  api: string;
  graphql: string;
  /** GitHub's own service has secondary rate limits. Enterprise Server has none unless its operator turns them on. */
  hosted: boolean;
  connection: Connection;
}

/** The longest window of any of GitHub's rate limits. */
const LONGEST_BACK_OFF_MS = 3_600_000;

/**
 * An Octokit for one identity, since GitHub limits each apart. It retries nothing, and after a rate limit it refuses
 * calls itself until the limit has passed: GitHub bans clients that keep calling.
 */
export function createOctokit(site: Site, identity: string, auth: { authStrategy?: unknown; auth?: unknown }): Octokit {
  const octokit = new Octokit({ ...auth, baseUrl: site.api, userAgent: "council", request: site.connection });
  let limit = { until: 0, waitMs: 0 };

  function noteLimit(error: unknown): never {
    const { message, status, retryInMs } = toForgeError(error);
    if (retryInMs === null || error instanceof ForgeError) throw error;
    const now = Date.now();
    const isRepeat = now >= limit.until && now < limit.until + limit.waitMs;
    const backOffMs = isRepeat && !namesItsEnd(error) ? Math.min(2 * limit.waitMs, LONGEST_BACK_OFF_MS) : 0;
    const waitMs = Math.max(retryInMs, backOffMs, limit.until - now);
    limit = { until: now + waitMs, waitMs };
    throw new ForgeError(message, status, waitMs);
  }

  function refuseWhileLimited(): void {
    const leftMs = limit.until - Date.now();
    if (leftMs > 0) throw new ForgeError("not sent, since GitHub's rate limit has not passed", null, leftMs);
  }

  // Each hook wraps those before it, so the first also stops the calls that were waiting in the throttle.
  octokit.hook.before("request", refuseWhileLimited);
  if (site.hosted) pace(octokit, identity);
  octokit.hook.error("request", noteLimit);
  octokit.hook.before("request", refuseWhileLimited);
  return octokit;
}

function namesItsEnd(error: unknown): boolean {
  const headers = (error as { response?: { headers: Record<string, string> } }).response?.headers ?? {};
  return "retry-after" in headers || headers["x-ratelimit-remaining"] === "0";
}

/** A second between writes, as GitHub asks, which also keeps under its 80 new items a minute. */
function pace(octokit: Octokit, identity: string): void {
  const never = (): boolean => false;
  // The plugin's queues are shared by the process and keyed by `id`. Its further 3 s between comments is not GitHub's.
  const throttle = { id: identity, triggersNotification: never, onRateLimit: never, onSecondaryRateLimit: never };
  throttling(octokit, { throttle });
}
