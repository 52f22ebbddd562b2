import { Agent, createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { LOOPBACK, listenOnLoopback } from "@council/testkit/ports";

/** Longer than any client keeps an idle connection, so that none is closed under a request. */
const KEEP_ALIVE_MS = 120_000;

/** Times are those of `performance.now()`. */
export interface Call {
  method: string;
  path: string;
  /** 0 when no answer came. */
  status: number;
  began: number;
  ended: number;
}

export interface Tap {
  url: string;
  stop(): void;
}

/** A proxy in front of the forge, so that the council and the bare script are watched alike and nothing polls. */
export async function startTap(forgeUrl: string, seen: (call: Call) => void): Promise<Tap> {
  const agent = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS / 2 });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  const url = `http://${LOOPBACK}:${await listenOnLoopback(server)}`;
  const { port } = new URL(forgeUrl);

  server.on("request", (incoming, outgoing) => {
    const { method = "GET", url: path = "/", headers } = incoming;
    const call = { method, path, status: 0, began: performance.now() };
    outgoing.on("close", () => seen({ ...call, ended: performance.now() }));
    const onward = request({ host: LOOPBACK, port, agent, method, path, headers }, (answer) => {
      call.status = answer.statusCode ?? 0;
      // The council follows no link that leaves the forge's address as it knows it.
      if (answer.headers.link) answer.headers.link = String(answer.headers.link).replaceAll(forgeUrl, url);
      pipeline(answer, outgoing.writeHead(call.status, answer.headers), () => {});
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  });

  return {
    url,
    stop(): void {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}
