import { setTimeout as sleep } from "node:timers/promises";
import { figure, markdownTable } from "./report.ts";
import type { Call } from "./tap.ts";

/** Stands in the place of the HTTP method in a call to a model. */
export const MODEL = "MODEL";

/** The calls carry their own times, so this adds nothing to a figure. */
const POLL_MS = 100;
/** Longer than a call's deadline in the council, and than any of its waits between tries. */
const STALL_MS = 90_000;

export function routeOf({ method, path }: Call): string {
  const route = path
    .replace(/\?.*/, "")
    .replace(/^\/api\/v\d/, "")
    .replace(/^\/repos\/[^/]+\/[^/]+/, "{repo}")
    .replace(/^\/[^/]+\/[^/]+\.git/, "{git}")
    .replace(/^\/orgs\/[^/]+/, "/orgs/{owner}")
    .replace(/[0-9a-f]{40}/, "{sha}")
    .replace(/\/\d+\b/g, "/{n}")
    .replace(/\/collaborators\/[^/]+/, "/collaborators/{login}");
  return `${method} ${route}`;
}

function succeeded(call: Call, route: RegExp): boolean {
  return call.status >= 200 && call.status < 300 && route.test(`${call.method} ${call.path}`);
}

export function isReview(call: Call): boolean {
  return succeeded(call, /^POST .*\/pulls\/\d+\/reviews$/);
}

export function isMerge(call: Call): boolean {
  return succeeded(call, /^(POST|PUT) .*\/pulls\/\d+\/merge$/);
}

export function isForgeCall({ method }: Call): boolean {
  return method !== MODEL;
}

/** The calls that end after the watch began. */
export interface Watch {
  calls(): Call[];
  /** The `count`th call that fits. Throws once they stop coming. */
  nth(count: number, fits: (call: Call) => boolean): Promise<Call>;
}

export function watchFrom(log: Call[], start: number): Watch {
  return {
    calls: (): Call[] => log.slice(start),
    async nth(count, fits): Promise<Call> {
      const began = performance.now();
      const found: Call[] = [];
      for (let read = start; ; await sleep(POLL_MS)) {
        found.push(...log.slice(read).filter(fits));
        read = log.length;
        const wanted = found[count - 1];
        if (wanted !== undefined) return wanted;
        if (performance.now() - Math.max(began, found.at(-1)?.ended ?? 0) > STALL_MS) {
          throw new Error(`Only ${found.length} of ${count} calls fitted ${fits.name}, and then no more came.`);
        }
      }
    },
  };
}

export function routeTable(calls: Call[], pulls: number): string {
  const counts = new Map<string, number>();
  for (const call of calls) {
    const route = routeOf(call) + (call.status >= 400 ? ` (${call.status})` : "");
    counts.set(route, (counts.get(route) ?? 0) + 1);
  }
  const rows = [...counts].sort(([, one], [, other]) => other - one);
  return markdownTable(
    ["Route", "Calls per pull request"],
    rows.map(([route, count]) => [`\`${route}\``, figure(count / pulls)]),
  );
}

export function timelineTable(calls: Call[], zero: number): string {
  return markdownTable(
    ["From, ms", "To, ms", "Took, ms", "Call", "Status"],
    calls
      .toSorted((one, other) => one.began - other.began)
      .map((call) => [
        ...[call.began - zero, call.ended - zero, call.ended - call.began].map((ms) => ms.toFixed(0)),
        `\`${routeOf(call)}\``,
        String(call.status),
      ]),
  );
}
