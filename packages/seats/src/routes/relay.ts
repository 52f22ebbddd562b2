import { request as requestHttp } from "node:http";
import { request as requestHttps } from "node:https";
import { pipeline } from "node:stream";
import { type Loopback, listenOnLoopback } from "./loopback.ts";

/** What came of a CLI's requests to its model. */
export interface Traffic {
  requests: number;
  /** Of the latest answer. */
  status: number | null;
  headers: Headers;
  /** Why the latest request got no answer. */
  error: Error | null;
}

/**
 * Passes a CLI's requests to its vendor unchanged. Neither CLI tells the vendor's retry headers, and neither can be
 * limited to a number of steps, so both are read off here. Its `url` takes the place of `baseUrl`.
 */
export async function relayTo(
  baseUrl: string,
  traffic: Traffic,
  mostRequests: number,
  onOverrun: () => void,
): Promise<Loopback> {
  const vendor = new URL(baseUrl);
  const send = vendor.protocol === "https:" ? requestHttps : requestHttp;
  const server = await listenOnLoopback((request, response) => {
    const { method, url: path } = request;
    // Claude Code also sends a HEAD, to warm up its connection.
    const seen = method === "POST" ? traffic : { ...traffic };
    seen.requests += 1;
    if (seen.requests > mostRequests) return onOverrun();
    const outgoing = send(vendor, { method, path, headers: { ...request.headers, host: vendor.host }, agent: false });
    outgoing.on("response", (answer) => {
      seen.error = null;
      seen.status = answer.statusCode ?? null;
      seen.headers = new Headers(Object.entries(answer.headers).map(([name, value]) => [name, String(value)]));
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
    });
    outgoing.on("error", (error) => {
      if (!response.destroyed) seen.error = error;
      response.destroy();
    });
    response.on("close", () => outgoing.destroy());
    request.pipe(outgoing);
  });
  return { ...server, url: server.url + vendor.pathname.replace(/\/$/, "") };
}
