import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { connectTo, listenAt } from "./socket.ts";

// The lock is a listening socket in the folder. The kernel closes it when its process dies and keeps it while the
// process is frozen, so neither a process id nor a time-out is involved. Each contender listens under a name of its
// own before it looks for others: of two that start together, at least one sees the other and steps back.

export type Role = "service" | "command";

export interface Lock {
  /** Hands over the connections that arrive from now on. Until then they are hung up on. */
  accept(onConnection: (socket: Socket) => void): void;
  release(): Promise<void>;
}

export interface Rival {
  role: Role;
  socketPath: string;
}

/** Takes the lock, or names who is in the way. That list is empty when the rival has just left. */
export async function tryLock(folder: string, role: Role): Promise<Lock | Rival[]> {
  const socketPath = join(folder, `${role}-${randomBytes(6).toString("hex")}.sock`);
  const lock = await listen(socketPath);
  let held = false;
  try {
    const rivals = await findRivals(folder, socketPath);
    // A rival that looked between our bind and our listen took the socket for dead, and removed it.
    held = rivals.length === 0 && existsSync(socketPath);
    return held ? lock : rivals;
  } finally {
    if (!held) await lock.release();
  }
}

async function listen(socketPath: string): Promise<Lock> {
  let onConnection: (socket: Socket) => void = (socket) => socket.destroy();
  const server = createServer((socket) => onConnection(socket)).unref();
  await listenAt(server, socketPath);
  return {
    accept(handler): void {
      onConnection = handler;
    },
    async release(): Promise<void> {
      server.close();
      await rm(socketPath, { force: true });
    },
  };
}

async function findRivals(folder: string, ownPath: string): Promise<Rival[]> {
  const rivals: Rival[] = [];
  for (const name of await readdir(folder)) {
    const socketPath = join(folder, name);
    if (!name.endsWith(".sock") || socketPath === ownPath) continue;
    if (await isAlive(socketPath))
      rivals.push({ role: name.startsWith("service") ? "service" : "command", socketPath });
    else await rm(socketPath, { force: true });
  }
  return rivals;
}

async function isAlive(socketPath: string): Promise<boolean> {
  try {
    (await connectTo(socketPath)).destroy();
    return true;
  } catch (error) {
    // Any other fault, such as a frozen owner's full backlog, does not prove a death.
    const { code } = error as NodeJS.ErrnoException;
    return code !== "ECONNREFUSED" && code !== "ENOENT";
  }
}
