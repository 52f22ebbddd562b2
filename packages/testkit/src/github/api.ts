import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { appOf, authorise, tokenOf } from "./access.ts";
import { ACCOUNT_ROUTES } from "./account-routes.ts";
import type { Description } from "./openapi.ts";
import { PULL_ROUTES } from "./pull-routes.ts";
import { REPO_ROUTES } from "./repo-routes.ts";
import { type Answer, type Call, ok, type Reply, type Route } from "./route.ts";
import { API_PATH, type Json } from "./shapes.ts";
import { Refusal, repoNamed, type User, type World } from "./state.ts";

export interface LoggedRequest {
  method: string;
  /** With its query, and without `/api/v3`. */
  path: string;
  /** As GitHub's description spells it, such as `PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge`. */
  route: string;
  login: string | null;
  status: number;
}

export interface RateLimit {
  kind: "primary" | "secondary";
  seconds: number;
  /** Everyone, when left out. */
  login?: string;
  status?: 403 | 429;
  /** A secondary limit does not always say how long it lasts. */
  withoutRetryAfter?: boolean;
}

export interface Failure {
  /** Matched against a request's `route`. */
  route: RegExp;
  status: number;
  message: string;
  /** The request takes effect, and only its answer is lost. */
  lands?: boolean;
}

/** What the API has seen, and the trouble that a test has ordered. */
export interface Traffic {
  description: (() => Description) | null;
  requests: LoggedRequest[];
  violations: string[];
  limits: (RateLimit & { until: number })[];
  failures: Failure[];
}

const GRAPHQL = "POST /api/graphql";

/** The only query that the stand-in knows. It is how an installation token learns whose it is. */
const VIEWER: Route = {
  name: GRAPHQL,
  by: "token",
  answer: ({ token, body }) =>
    /^(query)?{viewer{login}}$/.test(String(body.query).replaceAll(/\s/g, ""))
      ? ok({ data: { viewer: { login: token.user.login } } })
      : ok({ errors: [{ message: "The stand-in knows only viewer { login }." }] }),
};

const ROUTES = [...PULL_ROUTES, ...REPO_ROUTES, ...ACCOUNT_ROUTES, VIEWER].map((route) => ({
  route,
  pattern: new RegExp(`^${route.name.replace(/{(branch|path)}/, "(?<$1>.+)").replaceAll(/{(\w+)}/g, "(?<$1>[^/]+)")}$`),
}));

export async function serveApi(world: World, traffic: Traffic, request: IncomingMessage, raw: Buffer): Promise<Reply> {
  const url = new URL(`${world.url}${request.url}`);
  url.pathname = url.pathname.replace(
    /^\/api\/v3\/repositories\/(\d+)/,
    (_, id) => `${API_PATH}/repos/${world.reposById.get(Number(id))?.fullName}`,
  );
  const method = request.method ?? "GET";
  const path = url.pathname.replace(API_PATH, "");
  const { route, pattern } = ROUTES.find((each) => each.pattern.test(`${method} ${path}`)) ?? {};
  const entry: LoggedRequest = { method, path: path + url.search, route: route?.name ?? "", login: null, status: 0 };
  const description = route && route !== VIEWER ? traffic.description?.() : undefined;

  function note(faults: string[]): void {
    traffic.violations.push(...faults.map((fault) => `${method} ${entry.path}: ${fault}`));
  }

  async function decide(): Promise<Answer> {
    if (!route || !pattern) {
      note(["the stand-in has no such route"]);
      throw new Refusal(404, "Not Found");
    }
    const body: Json | undefined = raw.length > 0 ? JSON.parse(raw.toString()) : undefined;
    const faults = description?.requestFaults(route.name, url.searchParams, body) ?? [];
    note(faults);
    if (faults.length > 0) throw new Refusal(422, "Invalid request", faults);
    const captured = Object.entries(pattern.exec(`${method} ${path}`)?.groups ?? {});
    const params = Object.fromEntries(captured.map(([name, value]) => [name, decodeURIComponent(value)]));
    const { user, act } = admit(route, { world, url, params, body: body ?? {} }, request.headers.authorization);
    entry.login = user.login;
    return limited(traffic, user) ?? (await withFailure(traffic, route, act));
  }

  const answer = await decide().catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    return refusalAnswer(error, route?.name ?? "");
  });
  note(description?.answerFaults(entry.route, answer.status, answer.json) ?? []);
  const reply = conditionalReply(request, answer);
  traffic.requests.push({ ...entry, status: reply.status });
  return reply;
}

type Act = () => Answer | Promise<Answer>;

function admit(route: Route, call: Call, authorization: string | undefined): { user: User; act: Act } {
  if (route.by === "app") {
    const app = appOf(call.world, authorization);
    return { user: app.bot, act: () => route.answer({ ...call, app }) };
  }
  const token = tokenOf(call.world, authorization);
  if (route.by === "token") return { user: token.user, act: () => route.answer({ ...call, token }) };
  return {
    user: token.user,
    act(): Answer | Promise<Answer> {
      const repo = repoNamed(call.world, `${call.params.owner}/${call.params.repo}`);
      authorise(token, repo, route.need);
      return route.answer({ ...call, token, repo });
    },
  };
}

function limited(traffic: Traffic, user: User): Answer | null {
  const limit = traffic.limits.find((each) => each.until > Date.now() && (each.login ?? user.login) === user.login);
  if (!limit) return null;
  const primary = limit.kind === "primary";
  const message = primary
    ? `API rate limit exceeded for user ID ${user.id}.`
    : "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
  const headers = {
    "x-ratelimit-limit": "5000",
    "x-ratelimit-remaining": primary ? "0" : "4000",
    "x-ratelimit-reset": String(Math.ceil(limit.until / 1000) + (primary ? 0 : 3000)),
    ...(!primary && !limit.withoutRetryAfter && { "retry-after": `${Math.ceil((limit.until - Date.now()) / 1000)}` }),
  };
  return { ...refusalAnswer(new Refusal(limit.status ?? 403, message), ""), headers };
}

async function withFailure(traffic: Traffic, route: Route, act: Act): Promise<Answer> {
  const failure = traffic.failures.find((each) => each.route.test(route.name));
  if (!failure) return act();
  traffic.failures.splice(traffic.failures.indexOf(failure), 1);
  if (failure.lands) await act();
  throw new Refusal(failure.status, failure.message);
}

function refusalAnswer(refusal: Refusal, route: string): Answer {
  const { status, errors } = refusal;
  // The review routes list their errors as strings, and all others as objects.
  const listed = route.includes("/reviews") ? errors : errors.map((message) => ({ code: "custom", message }));
  const message = errors.length > 0 ? refusal.message.split(": ")[0] : refusal.message;
  const json = { message, documentation_url: "https://docs.github.com/rest", status: String(status) };
  return { status, json: errors.length > 0 ? { ...json, errors: listed } : json };
}

/** The ETag covers the body alone, so a full last page does not change when a further page appears. */
function conditionalReply(request: IncomingMessage, { status, json, headers }: Answer): Reply {
  if (json === undefined) return { status, headers: {}, body: "" };
  const body = JSON.stringify(json);
  const typed = { ...headers, "content-type": "application/json; charset=utf-8" };
  if (request.method !== "GET" || status !== 200) return { status, headers: typed, body };
  const etag = `W/"${createHash("sha1").update(body).digest("hex")}"`;
  if (request.headers["if-none-match"] === etag) return { status: 304, headers: { etag }, body: "" };
  return { status, headers: { ...typed, etag }, body };
}
