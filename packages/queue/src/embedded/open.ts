import { chmod, mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Backend, CommandClient } from "../backend.ts";
import { asError, StoreError, StoreInUseError } from "../errors.ts";
import { openChannel, serveChannel } from "./channel.ts";
import { type Lock, tryLock } from "./lock.ts";

/** Long enough for another process's first start on a slow machine, or for a command to finish. */
const PATIENCE_MS = 30_000;
/** A service seen this many times running is there to stay, and not a contender about to step back. */
const SERVICE_SIGHTINGS = 8;
const RETRY_MS = 50;
const OWNER_ONLY = 0o700;

type OnError = (error: Error) => void;

export async function openEmbeddedBackend(dataDir: string | null, onError: OnError): Promise<Backend> {
  if (dataDir === null) return openStore(null, onError);
  const folder = await ensureFolder(dataDir);
  let sightings = 0;
  return keepTrying(folder, async () => {
    const lock = await tryLock(folder, "service");
    if (Array.isArray(lock)) {
      sightings = lock.some(({ role }) => role === "service") ? sightings + 1 : 0;
      if (sightings >= SERVICE_SIGHTINGS) throw inUse(folder);
      return null;
    }
    const backend = await openLocked(folder, lock, onError);
    lock.accept((socket) => serveChannel(socket, backend));
    return backend;
  });
}

export async function openEmbeddedClient(dataDir: string | null, onError: OnError): Promise<CommandClient> {
  if (dataDir === null) return { ...(await openStore(null, onError)), throughService: false };
  const folder = await ensureFolder(dataDir);
  return keepTrying<CommandClient>(folder, async (remainingMs) => {
    const lock = await tryLock(folder, "command");
    if (!Array.isArray(lock)) return { ...(await openLocked(folder, lock, onError)), throughService: false };
    const service = lock.find(({ role }) => role === "service");
    const channel = service && (await openChannel(service.socketPath, remainingMs));
    return channel ? { ...channel, throughService: true } : null;
  });
}

async function ensureFolder(dataDir: string): Promise<string> {
  const folder = resolve(dataDir, "queue");
  try {
    await mkdir(folder, { recursive: true, mode: OWNER_ONLY });
    // A data folder that was already there may be shared, as /tmp is, so only our own part is closed to others.
    await chmod(folder, OWNER_ONLY);
  } catch (error) {
    const reason = asError(error).message;
    throw new StoreError(`Cannot use the data folder (${reason}). Run as its owner, or correct TIME_DATA_DIR.`);
  }
  return folder;
}

async function keepTrying<T>(folder: string, attempt: (remainingMs: number) => Promise<T | null>): Promise<T> {
  const giveUpAt = performance.now() + PATIENCE_MS;
  while (performance.now() < giveUpAt) {
    const opened = await attempt(giveUpAt - performance.now());
    if (opened !== null) return opened;
    // Uneven, so that two contenders do not keep meeting.
    await sleep(RETRY_MS * (0.5 + Math.random()));
  }
  throw inUse(folder);
}

async function openLocked(folder: string, lock: Lock, onError: OnError): Promise<Backend> {
  try {
    const backend = await openStore(folder, onError);
    return { ...backend, close: () => backend.close().finally(lock.release) };
  } catch (error) {
    await lock.release();
    throw error;
  }
}

/** Loaded late: a command that goes through the service needs neither BullMQ nor PGlite. */
async function openStore(folder: string | null, onError: OnError): Promise<Backend> {
  const [{ createBackend }, { openEmbeddedDriver }] = await Promise.all([
    import("../bull-backend.ts"),
    import("./driver.ts"),
  ]);
  return createBackend(await openEmbeddedDriver(folder, onError));
}

function inUse(folder: string): StoreInUseError {
  return new StoreInUseError(
    `Another council process is using the embedded store in ${folder}. Stop it, or set REDIS_URL to run several.`,
  );
}
