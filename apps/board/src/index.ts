import { type Backend, StoreError } from "@council/queue";
import type { FastifyInstance, FastifyReply } from "fastify";
import type { BullBoard } from "./bull-board.ts";
import { guard } from "./guard.ts";
import { PATHS } from "./paths.ts";

const HTML = "text/html; charset=utf-8";
const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

export interface BoardOptions {
  backend: Backend;
  password: string;
}

function noSuchPage(reply: FastifyReply): FastifyReply {
  return reply.code(404).send(`There is no such page. The board is at ${PATHS.pulls}.\n`);
}

function addPages(scope: FastifyInstance, backend: Backend): void {
  scope.get(PATHS.pulls, async ({ query }, reply) => {
    const { pullsPage } = await import("./pulls-page.ts");
    return reply.type(HTML).send(await pullsPage(backend, query));
  });
  scope.get(PATHS.seats, async (_request, reply) => {
    const { seatsPage } = await import("./seats-page.ts");
    return reply.type(HTML).send(await seatsPage(backend));
  });
  scope.get(PATHS.metrics, async (_request, reply) => {
    const { metrics } = await import("./metrics.ts");
    return reply.type(PROMETHEUS_TEXT).send(await metrics(backend));
  });
  scope.get<{ Params: { name: string } }>(`${PATHS.assets}/:name`, async ({ params }, reply) => {
    const asset = (await import("./assets.ts")).ASSETS.get(params.name);
    return asset ? reply.type(asset.type).send(asset.body) : noSuchPage(reply);
  });
  scope.get<{ Params: { "*": string } }>(`${PATHS.pulls}/*`, ({ params }, reply) => {
    const meant = [PATHS.pulls, PATHS.seats].find((path) => `${path}/` === `${PATHS.pulls}/${params["*"]}`);
    return meant ? reply.redirect(meant) : noSuchPage(reply);
  });
}

function addBullBoard(scope: FastifyInstance, backend: Backend): void {
  // Bodies are left unread, for Bull Board's own server.
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", (_request, _body, done) => done(null));
  let bullBoard: Promise<BullBoard> | undefined;
  for (const path of [PATHS.queues, `${PATHS.queues}/*`]) {
    scope.all(path, async (request, reply) => {
      bullBoard ??= import("./bull-board.ts").then(({ openBullBoard }) => openBullBoard(backend));
      await (await bullBoard)(request, reply);
    });
  }
}

/** Adds the pages, Bull Board and `/metrics`, behind the password. Each loads its code at its first request. */
export function registerBoard(server: FastifyInstance, { backend, password }: BoardOptions): void {
  server.register(async (scope) => {
    scope.addHook("onRequest", guard(password));
    scope.setErrorHandler(async (error, { headers, routeOptions }, reply) => {
      if (!(error instanceof StoreError)) throw error;
      reply.code(503);
      if (!headers.accept?.includes("text/html")) return reply.send(`${error.message}\n`);
      const { unavailablePage } = await import("./layout.ts");
      return reply.type(HTML).send(unavailablePage(routeOptions.url ?? "", error.message));
    });
    addPages(scope, backend);
    addBullBoard(scope, backend);
  });
}
