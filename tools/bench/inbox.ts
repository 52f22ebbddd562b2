import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { LOOPBACK, listenOnLoopback } from "@council/testkit/ports";

/** As long as GitHub waits for a receiver. */
const DELIVERY_DEADLINE_MS = 30_000;

/** A webhook as the forge signed it. */
export interface Delivery {
  headers: Record<string, string>;
  body: string;
}

/** A receiver of webhooks that answers at once. */
export interface Inbox {
  url: string;
  onDelivery(delivery: Delivery): void;
  stop(): void;
}

export async function startInbox(): Promise<Inbox> {
  const server = createServer(async (request, response) => {
    const kept = Object.entries(request.headers).filter(([name]) => /^(x-|content-type)/.test(name));
    const body = await text(request);
    response.writeHead(202).end();
    inbox.onDelivery({ headers: Object.fromEntries(kept) as Delivery["headers"], body });
  });
  const inbox: Inbox = {
    url: `http://${LOOPBACK}:${await listenOnLoopback(server)}/webhook`,
    onDelivery(): void {},
    stop: (): void => server.close().closeAllConnections(),
  };
  return inbox;
}

export function isOpening({ body }: Delivery): boolean {
  return JSON.parse(body).action === "opened";
}

/** Returns the status of the answer, or 0 for none. */
export async function deliver(url: string, { headers, body }: Delivery): Promise<number> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      signal: AbortSignal.timeout(DELIVERY_DEADLINE_MS),
    });
    await response.arrayBuffer();
    return response.status;
  } catch {
    return 0;
  }
}
