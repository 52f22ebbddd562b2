import { type Backend, StoreError } from "@council/queue";
import type { FastifyInstance } from "fastify";
import type { BullBoard } from "./bull-board.ts";
import { guard } from "./guard.ts";
import { PATHS } from "./paths.ts";

export interface BoardOptions {
  backend: Backend;
  password: string;
}

/** Adds the pages, Bull Board and `/metrics`, behind the password. Each loads its code at its first request. */
export function registerBoard(server: FastifyInstance, { backend, password }: BoardOptions): void {
  server.register(async (scope) => {
    scope.addHook("onRequest", guard(password));
    // Bodies are left unread, for Bull Board's own server.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    scope.setErrorHandler((error, _request, reply) => {
      if (!(error instanceof StoreError)) throw error;
      return reply.code(503).type("text/plain; charset=utf-8").send(`${error.message}\n`);
    });

    let bullBoard: Promise<BullBoard> | undefined;
    for (const path of [PATHS.queues, `${PATHS.queues}/*`]) {
      scope.all(path, async (request, reply) => {
        bullBoard ??= import("./bull-board.ts").then(({ openBullBoard }) => openBullBoard(backend));
        await (await bullBoard)(request, reply);
      });
    }
  });
}
