import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import type { QueueClient, Store } from "../backend.ts";
import { CALL_DEADLINE_MS, within } from "../deadline.ts";
import { asError, StoreUnreachableError } from "../errors.ts";
import { connectTo } from "./socket.ts";

// A command's calls travel to the service as lines of JSON, over the socket that is the service's lock.

type Calls = Pick<QueueClient, "counts" | "reachable"> & { addJob: QueueClient["add"] } & Store;

interface Request {
  id: number;
  method: keyof Calls;
  parameters: unknown[];
}

interface Reply {
  id: number;
  result?: unknown;
  error?: string;
}

/** Answers one command's calls from the service's own client. */
export function serveChannel(socket: Socket, client: QueueClient): void {
  const calls: Calls = { ...client.store, addJob: client.add, counts: client.counts, reachable: client.reachable };
  socket.unref();
  readMessages<Request>(socket, async ({ id, method, parameters }) => {
    try {
      send(socket, { id, result: await Reflect.apply(calls[method], undefined, parameters) });
    } catch (error) {
      send(socket, { id, error: asError(error).message });
    }
  });
}

/** Null if the service hangs up, as it does until its store is open, or stays silent for `patienceMs`. */
export async function openChannel(socketPath: string, patienceMs: number): Promise<QueueClient | null> {
  const socket = await connectTo(socketPath).catch(() => null);
  if (socket === null) return null;
  const request = createRequester(socket);

  function remote<Method extends keyof Calls>(method: Method): Calls[Method] {
    return ((...parameters: unknown[]) => request(method, parameters, CALL_DEADLINE_MS)) as Calls[Method];
  }

  if (!(await request("reachable", [], patienceMs).catch(() => false))) {
    socket.destroy();
    return null;
  }
  return {
    store: {
      get: remote("get"),
      list: remote("list"),
      put: remote("put"),
      claim: remote("claim"),
      remove: remote("remove"),
      add: remote("add"),
    },
    add: remote("addJob"),
    counts: remote("counts"),
    reachable: () => remote("reachable")().catch(() => false),
    close: async () => void socket.destroy(),
  };
}

type Requester = (method: keyof Calls, parameters: unknown[], deadlineMs: number) => Promise<unknown>;

function createRequester(socket: Socket): Requester {
  const waiting = new Map<number, (reply: Reply | null) => void>();
  let lastId = 0;
  readMessages<Reply>(socket, async (reply) => waiting.get(reply.id)?.(reply));
  socket.on("close", () => {
    for (const settle of waiting.values()) settle(null);
  });
  return async (method, parameters, deadlineMs) => {
    const id = ++lastId;
    // JSON would turn an argument that was left out into null.
    send(socket, { id, method, parameters: parameters.filter((parameter) => parameter !== undefined) });
    const replied = new Promise<Reply | null>((resolve) => waiting.set(id, resolve));
    const reply = socket.destroyed ? null : await within(deadlineMs, replied, () => null);
    waiting.delete(id);
    if (reply === null) throw new StoreUnreachableError("The service that holds the embedded store does not answer.");
    if (reply.error !== undefined) throw new Error(reply.error);
    return reply.result;
  };
}

function send(socket: Socket, message: Request | Reply): void {
  // JSON leaves these two separators as they are, and newer versions of readline end a line at them.
  const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
  if (socket.writable) socket.write(`${line}\n`);
}

/** A broken connection or a line that is no message ends that connection, and nothing else. */
function readMessages<Message>(socket: Socket, onMessage: (message: Message) => Promise<void>): void {
  const hangUp = (): void => void socket.destroy();
  const receive = async (line: string): Promise<void> => onMessage(JSON.parse(line));
  socket.on("error", hangUp);
  createInterface({ input: socket })
    .on("line", (line) => receive(line).catch(hangUp))
    .on("error", hangUp);
}
