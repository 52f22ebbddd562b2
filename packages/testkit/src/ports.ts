import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import { type AddressInfo, createServer, type Server } from "node:net";

export const LOOPBACK = "127.0.0.1";

/** Below the ports that the system hands out by itself, so that nothing else takes one before its server starts. */
const PORTS = [10_000, 32_000] as const;

/** Binds a server to a loopback port of the system's choice, and returns the port. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, LOOPBACK), "listening");
  return (server.address() as AddressInfo).port;
}

/** Does not wait for calls that are under way. Stopping twice is no fault. */
export async function stopServer(server: HttpServer): Promise<void> {
  await new Promise((resolve) => server.close(resolve).closeAllConnections());
}

/** A loopback port that was free a moment ago, for a program that cannot pick its own. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(...PORTS);
    const server = createServer().listen(port, LOOPBACK);
    try {
      await once(server, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    await new Promise((resolve) => server.close(resolve));
    return port;
  }
}
