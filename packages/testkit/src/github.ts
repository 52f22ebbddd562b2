import { createServer, type IncomingMessage } from "node:http";
import { tmpdir } from "node:os";
import { buffer } from "node:stream/consumers";
import { serveApi, type Traffic } from "./github/api.ts";
import { type GitHubControls, githubControls } from "./github/controls.ts";
import { githubLab } from "./github/lab.ts";
import { type Description, loadDescription } from "./github/openapi.ts";
import { servePage } from "./github/page.ts";
import type { Reply } from "./github/route.ts";
import { serveGit } from "./github/smart-http.ts";
import { Refusal, type User, type World } from "./github/state.ts";
import type { Lab } from "./lab.ts";
import { LOOPBACK, listenOnLoopback, stopServer } from "./ports.ts";
import { scratchFolder } from "./programs-lifetime.ts";

export interface TestGitHub extends GitHubControls {
  lab: Lab;
  /** Requests and answers that depart from GitHub's OpenAPI description, and the stand-in's own crashes. */
  violations(): string[];
  /** Throws if there were violations. */
  stop(): Promise<void>;
}

/** Longer than any client keeps an idle connection, so that none is closed under a request. */
const KEEP_ALIVE_MS = 120_000;

/** A stateful stand-in for GitHub Enterprise Server on loopback, with real git behind it. */
export async function startGitHub({ validate = true }: { validate?: boolean } = {}): Promise<TestGitHub> {
  const folder = await scratchFolder(tmpdir(), "github");
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  const url = `http://${LOOPBACK}:${await listenOnLoopback(server)}`;
  const stopping = new AbortController();
  const world = emptyWorld(url, folder.path, stopping.signal);
  let description: Description | undefined;
  const traffic: Traffic = {
    description: validate ? (): Description => (description ??= loadDescription()) : null,
    requests: [],
    violations: [],
    limits: [],
    failures: [],
  };

  server.on("request", async (request, response) => {
    const body = await buffer(request).catch(() => null);
    // A client that was killed in mid-request has asked for nothing.
    if (body === null) return;
    const reply = await serve(world, traffic, request, body);
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });

  return {
    ...githubControls(world, traffic),
    lab: githubLab(world),
    violations: (): string[] => [...traffic.violations],
    async stop(): Promise<void> {
      const violations = [...new Set(traffic.violations)];
      stopping.abort();
      await stopServer(server);
      await folder.remove();
      if (violations.length > 0) throw new Error(`The GitHub stand-in saw violations:\n${violations.join("\n")}`);
    },
  };
}

function emptyWorld(url: string, directory: string, stopping: AbortSignal): World {
  const admin: User = { id: 1, login: "lab-admin", type: "User" };
  let lastId = admin.id;
  return {
    url,
    directory,
    stopping,
    admin,
    users: new Map([[admin.login, admin]]),
    tokens: new Map(),
    apps: new Map(),
    repos: new Map(),
    reposById: new Map(),
    nextId: (): number => ++lastId,
  };
}

async function serve(world: World, traffic: Traffic, request: IncomingMessage, body: Buffer): Promise<Reply> {
  const path = request.url ?? "/";
  try {
    if (path.startsWith("/api/")) return await serveApi(world, traffic, request, body);
    return (await serveGit(world, request, body)) ?? servePage(world, path);
  } catch (error) {
    const status = error instanceof Refusal ? error.status : 500;
    if (status === 500) traffic.violations.push(`${request.method} ${path}: ${error}`);
    const challenge = status === 401 && { "www-authenticate": 'Basic realm="GitHub"' };
    return { status, headers: { "content-type": "text/plain; charset=utf-8", ...challenge }, body: String(error) };
  }
}
