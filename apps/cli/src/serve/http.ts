import { type ListenSettings, SettingsError } from "@council/config";
import Fastify, { type FastifyInstance } from "fastify";
import type { Logger } from "pino";

/** Long enough for a 25 MB delivery on a slow line. */
const REQUEST_MS = 60_000;

/** `whyNotReady` gives null once the queue is reachable and the workers have started. */
export function healthServer(whyNotReady: () => Promise<string | null>): FastifyInstance {
  const server = Fastify({ requestTimeout: REQUEST_MS });
  server.get("/healthz", () => "ok\n");
  server.get("/readyz", async (_request, reply) => {
    const why = await whyNotReady();
    return reply.code(why === null ? 200 : 503).send(`${why ?? "ok"}\n`);
  });
  return server;
}

/** A process with nothing but health to serve goes on without it, so that several workers can share a machine. */
export async function listen(
  server: FastifyInstance,
  { host, port }: ListenSettings,
  needed: boolean,
  log: Logger,
): Promise<string | null> {
  try {
    return await server.listen({ host, port });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    const cause = code === "EADDRINUSE" ? "it is in use" : code;
    if (needed)
      throw new SettingsError(`Cannot listen on ${host}:${port} (${cause}). Set TIME_PORT or TIME_HOST to another.`);
    log.warn(`cannot listen on ${host}:${port} (${cause}), so this process serves nothing over HTTP`);
    return null;
  }
}
