import { once as eventOnce } from "node:events";
import { loadEnvironment, SettingsError } from "@council/config";
import { registerWebhook } from "@council/producer";
import {
  type Backend,
  type BackendOptions,
  openBackend,
  openClient,
  type QueueClient,
  StoreInUseError,
  StoreUnreachableError,
} from "@council/queue";
import { openRecords } from "@council/records";
import type { FastifyInstance } from "fastify";
import { openLog } from "../log.ts";
import { redactorFor } from "../secrets.ts";
import { dryRunner, openDryBackend } from "./dry-run.ts";
import { signInAll } from "./identities.ts";
import { sweepUntilIdle } from "./once.ts";
import { parseRoles } from "./roles.ts";
import { type Service, startRoles } from "./service.ts";
import { readServeSettings } from "./settings.ts";

export interface ServeOptions {
  once?: boolean;
  dryRun?: boolean;
}

/** The first signal starts the drain. A second finds no listener, and ends the process at once. */
function onStopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => {
    process.off("SIGTERM", stop).off("SIGINT", stop);
    controller.abort();
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
  return controller.signal;
}

async function startHttp(
  service: Service,
  backend: Backend,
  isStarted: () => boolean,
  dryRun: boolean,
): Promise<[FastifyInstance, string | null]> {
  const { settings, log, secrets, stopping } = service;
  const { producer, forge, boardPassword } = settings;
  const { healthServer, listen } = await import("./http.ts");
  const server = healthServer(async () => {
    if (!isStarted() || stopping.aborted) return "the workers are not running";
    return (await backend.reachable()) ? null : "the queue cannot be reached";
  });
  if (producer !== null && forge !== null && producer.webhookSecret !== null) {
    const context = {
      repos: producer.repos,
      queue: backend,
      records: openRecords(backend.store),
      log,
      redact: secrets.redact,
    };
    registerWebhook(server, context, forge.kind, producer.webhookSecret);
  }
  if (boardPassword !== null)
    (await import("@council/board")).registerBoard(server, { backend, password: boardPassword });
  return [server, await listen(server, settings.listen, !dryRun && (producer !== null || boardPassword !== null), log)];
}

async function runOnce({ settings, stopping }: Service, queue: QueueClient): Promise<void> {
  const faults = await sweepUntilIdle(
    queue,
    settings.seats.map(({ seat }) => seat.name),
    stopping,
  );
  if (faults.length > 0) throw new SettingsError(...faults);
}

/** The embedded store has one owner, which does the work. False if it went away first, as another single run may. */
async function runOnceThroughService(service: Service, options: BackendOptions): Promise<boolean> {
  const client = await openClient(options);
  try {
    if (!client.throughService) return false;
    service.log.info("a service is running on this data folder, so it does the sweep");
    await runOnce(service, client);
    return true;
  } catch (error) {
    if (error instanceof SettingsError) throw error;
    if (error instanceof StoreUnreachableError || !(await client.reachable())) return false;
    throw error;
  } finally {
    await client.close();
  }
}

/** Null when a running service has done this single run's work. */
async function openUnlessServed(service: Service, options: BackendOptions): Promise<Backend | null> {
  for (;;) {
    try {
      return await openBackend(options);
    } catch (error) {
      if (!(service.once && error instanceof StoreInUseError)) throw error;
      if (await runOnceThroughService(service, options)) return null;
    }
  }
}

export async function serve(typedRoles: string[], { once = false, dryRun = false }: ServeOptions): Promise<void> {
  const environment = loadEnvironment(process.env, process.cwd());
  const roles = parseRoles(typedRoles);
  const settings = readServeSettings(environment, roles, once || dryRun);
  const secrets = redactorFor(
    environment,
    settings.seats.map(({ seat }) => seat),
  );
  // The jobs do not know of a dry run, and log that they merged.
  const log = openLog(settings.logLevel, secrets.redact, 1).child(dryRun ? { dryRun } : {});
  const stopping = onStopSignal();
  const service: Service = { environment, settings, secrets, log, stopping, once };
  const options = {
    ...settings.store,
    onError: (error: Error): void => log.warn({ err: error }, "trouble with the queue"),
  };

  const signingIn = signInAll(service);
  signingIn.catch(() => {});
  const backend = await (dryRun ? openDryBackend(options) : openUnlessServed(service, options));
  if (backend === null) return;

  let started = false;
  let server: FastifyInstance | null = null;
  try {
    let address: string | null = null;
    if (!once) [server, address] = await startHttp(service, backend, () => started, dryRun);
    const as = dryRun ? dryRunner(log) : null;
    const identities = [...(await signingIn)].map(
      ([setting, identity]) => [setting, as?.(identity) ?? identity] as const,
    );
    await startRoles(service, backend, new Map(identities));
    started = true;
    const seats = settings.seats.map(({ seat }) => seat.name);
    log.info({ address, seats, store: settings.store.redisUrl === null ? "embedded" : "redis" }, "ready");
    if (once) await runOnce(service, backend);
    else if (!stopping.aborted) await eventOnce(stopping, "abort");
  } catch (error) {
    if (!stopping.aborted) throw error;
  } finally {
    const closed = server?.close();
    await backend.drain(settings.drainMs);
    // A browser that has stopped reading would hold the server open.
    server?.server.closeAllConnections();
    await closed;
    await backend.close();
  }
  log.info("stopped");
  // A call that outlived the drain must not keep the process.
  process.exit(0);
}
