import { createRequire } from "node:module";
import { dirname } from "node:path";
import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { FastifyAdapter } from "@bull-board/fastify";
import type { Backend } from "@council/queue";
import { openRecords, queueNames } from "@council/records";
import type { Job } from "bullmq";
import Fastify, { type FastifyReply, type FastifyRequest } from "fastify";
import { OWN_PAGE_COOKIE } from "./guard.ts";
import { PATHS } from "./paths.ts";
import { readRoster } from "./roster.ts";

/** Bull Board needs inline styles, data images and a `<base>`. */
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";
/** Its page asks for Google Fonts, and has no setting against that. */
const OUTSIDE_LINK = /<link [^>]*href="https?:[^>]*>/g;
/** A job made or rewritten by hand has no key, or another pull request's, and could run beside the real one. */
const HAND_MADE = /\/(add|update-data)$/;

/** BullMQ's own retry ignores the idempotency key, so two jobs could post or pay for one pull request at once. */
class KeyedAdapter extends BullMQAdapter {
  readonly #backend: Backend;

  constructor(backend: Backend, queue: string) {
    super(backend.bullQueue(queue));
    this.#backend = backend;
  }

  #withKeyedRetry(job: Job): Job {
    job.retry = async (): Promise<void> => {
      // A verdict, seat or sweep job is named by its key.
      await this.#backend.add(this.getName(), { key: job.name, name: job.name, data: job.data });
      await job.remove();
    };
    return job;
  }

  override async getJob(id: string): Promise<Job | undefined> {
    const job = await super.getJob(id);
    return job && this.#withKeyedRetry(job);
  }

  override async getJobs(...range: Parameters<BullMQAdapter["getJobs"]>): Promise<Job[]> {
    return (await super.getJobs(...range)).map((job) => this.#withKeyedRetry(job));
  }
}

export type BullBoard = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

/** Fastify takes no plugin once it listens, so Bull Board gets a server of its own that is handed requests. */
export async function openBullBoard(backend: Backend): Promise<BullBoard> {
  const records = openRecords(backend.store);
  const serverAdapter = new FastifyAdapter();
  const board = createBullBoard({
    queues: [],
    serverAdapter,
    options: {
      uiBasePath: dirname(createRequire(import.meta.url).resolve("@bull-board/ui/package.json")),
      uiConfig: {
        boardTitle: "Council queues",
        hideDocsLink: true,
        // It counts Redis connections by name, which says nothing true of the embedded store.
        showWorkers: false,
        miscLinks: [
          { text: "Pull requests", url: PATHS.pulls },
          { text: "Seats", url: PATHS.seats },
        ],
      },
      handlerHooks: {
        before: ({ route }) => ({
          allow: !HAND_MADE.test(route),
          message: "Jobs are not written by hand. Use council enqueue.",
        }),
      },
    },
  });
  const server = Fastify();
  server.addHook("onSend", async (_request, reply, payload) => {
    reply.header("content-security-policy", POLICY).header("cache-control", "private, no-cache");
    if (typeof payload !== "string" || !`${reply.getHeader("content-type")}`.startsWith("text/html")) return payload;
    reply.header("set-cookie", `${OWN_PAGE_COOKIE}; Path=${PATHS.queues}`);
    return payload.replace(OUTSIDE_LINK, "");
  });
  await server.register(serverAdapter.registerPlugin(), { prefix: PATHS.queues }).ready();

  return async (request, reply) => {
    // This read has a deadline, which Bull Board's own calls lack: a store that is down ends the request here.
    const { names } = await readRoster(records);
    board.replaceQueues(queueNames(names).map((queue) => new KeyedAdapter(backend, queue)));
    reply.hijack();
    server.routing(request.raw, reply.raw);
  };
}
