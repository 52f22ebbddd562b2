import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { LOOPBACK, listenOnLoopback, stopServer } from "./ports.ts";

export interface LoopbackProxy {
  port: number;
  stop(): Promise<void>;
}

/** Serves `port` under `prefix`, as the web server in front of a Gitea with a sub-path does. */
export function startSubPathProxy(prefix: string, port: number): Promise<LoopbackProxy> {
  return startProxy((target) => (target.startsWith(`${prefix}/`) ? { port, path: target.slice(prefix.length) } : null));
}

/** An HTTP proxy through which a container's webhooks reach any port of the host's loopback. */
export function startWebhookProxy(): Promise<LoopbackProxy> {
  return startProxy((target) => {
    const url = URL.canParse(target) ? new URL(target) : null;
    return url?.hostname === LOOPBACK ? { port: Number(url.port), path: url.pathname + url.search } : null;
  });
}

async function startProxy(route: (target: string) => { port: number; path: string } | null): Promise<LoopbackProxy> {
  const server = createServer((incoming, outgoing) => {
    const to = route(incoming.url ?? "");
    if (to === null) {
      outgoing.writeHead(404).end();
      return;
    }
    const onward = request({ host: LOOPBACK, ...to, method: incoming.method, headers: incoming.headers }, (answer) => {
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    onward.on("error", () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end()));
    incoming.pipe(onward);
  });
  const port = await listenOnLoopback(server.unref());
  return {
    port,
    stop: () => stopServer(server),
  };
}
