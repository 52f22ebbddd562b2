import { createServer, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { LOOPBACK, listenOnLoopback, stopServer } from "./ports.ts";

export interface ProxiedCall {
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface ProxiedAnswer {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: Buffer | string;
}

/** `lost` breaks the caller's connection. */
export type Passage = ProxiedAnswer | "lost";

/**
 * Decides what becomes of one call. `forward` may be called late, twice or never, and goes on though the caller has
 * gone. It gives `lost` when the target does not answer.
 */
export type Interceptor = (call: ProxiedCall, forward: () => Promise<Passage>) => Promise<Passage>;

export interface FaultProxy {
  url: string;
  stop(): Promise<void>;
}

/** A loopback proxy to the loopback port of `target`. */
export async function startFaultProxy(target: string, intercept: Interceptor): Promise<FaultProxy> {
  const { port } = new URL(target);

  function forward({ method, path, headers, body }: ProxiedCall): Promise<Passage> {
    return new Promise<IncomingMessage>((resolve, reject) => {
      // A connection of its own, so that none is found closed after the target restarts.
      const options = {
        host: LOOPBACK,
        port,
        method,
        path,
        headers: { ...headers, connection: "close" },
        agent: false,
      };
      request(options, resolve).on("error", reject).end(body);
    })
      .then(async (answer): Promise<Passage> => {
        const { connection: _, ...kept } = answer.headers;
        return { status: answer.statusCode ?? 502, headers: kept, body: await buffer(answer) };
      })
      .catch(() => "lost");
  }

  // With no keep-alive time-out, a busy caller never meets a connection that is just closing.
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => null);
    // A caller that was killed in mid-request has asked for nothing.
    if (body === null) return;
    const call = { method: incoming.method ?? "GET", path: incoming.url ?? "/", headers: incoming.headers, body };
    const passage = await intercept(call, () => forward(call));
    if (passage === "lost") outgoing.destroy();
    else outgoing.writeHead(passage.status, passage.headers).end(passage.body);
  });
  return {
    url: `http://${LOOPBACK}:${await listenOnLoopback(server)}`,
    stop: () => stopServer(server),
  };
}
