import type { Need } from "./access.ts";
import type { Json } from "./shapes.ts";
import type { App, Repo, Token, World } from "./state.ts";

/** What goes on the wire. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

export interface Answer {
  status: number;
  json?: unknown;
  headers?: Record<string, string>;
}

export interface Call {
  world: World;
  url: URL;
  params: Record<string, string>;
  body: Json;
}

export type TokenCall = Call & { token: Token };
export type RepoCall = TokenCall & { repo: Repo };

/** `name` is the method and path as the OpenAPI description spells them. */
export type Route = { name: string } & (
  | { by: "app"; answer(call: Call & { app: App }): Answer }
  | { by: "token"; answer(call: TokenCall): Answer }
  | { by: "member"; need: Need; answer(call: RepoCall): Answer | Promise<Answer> }
);

const DEFAULT_PAGE = 30;
const LARGEST_PAGE = 100;

export function repoRoute(name: string, need: Need, answer: (call: RepoCall) => Answer | Promise<Answer>): Route {
  return { name: name.replace(" ", " /repos/{owner}/{repo}").replace(/\/$/, ""), by: "member", need, answer };
}

export function ok(json: unknown, status = 200): Answer {
  return { status, json };
}

/** One page of `items`. With `key`, it is wrapped in an object beside `total_count`. */
export function paged<T>(call: Call & { repo?: Repo }, items: T[], render: (item: T) => Json, key?: string): Answer {
  const size = Math.min(Number(call.url.searchParams.get("per_page")) || DEFAULT_PAGE, LARGEST_PAGE);
  const page = Number(call.url.searchParams.get("page")) || 1;
  const last = Math.ceil(items.length / size);
  const neighbours = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  const link = Object.entries(neighbours).map(([relation, number]) => {
    const url = new URL(call.url);
    url.searchParams.set("page", String(number));
    // GitHub's links name a repository by its id.
    if (call.repo) url.pathname = url.pathname.replace(/\/repos\/[^/]+\/[^/]+/, `/repositories/${call.repo.id}`);
    return `<${url}>; rel="${relation}"`;
  });
  const shown = items.slice((page - 1) * size, page * size).map(render);
  const json = key ? { total_count: items.length, [key]: shown } : shown;
  return { status: 200, json, headers: link.length > 0 ? { link: link.join(", ") } : {} };
}
