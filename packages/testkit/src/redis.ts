import { tmpdir } from "node:os";
import { Redis } from "ioredis";
import { freePort, LOOPBACK } from "./ports.ts";
import { findProgram } from "./programs.ts";
import { containerOrBinary, startContainer } from "./programs-docker.ts";
import { type Service, scratchFolder, startProcess } from "./programs-lifetime.ts";

const IMAGE = "redis:8-alpine";
const CONTAINER_PORT = 6379;
const SETTINGS = ["--appendonly", "yes", "--save", "", "--maxmemory-policy", "noeviction"];
const COMMAND_DEADLINE_MS = 10_000;

export interface TestRedis {
  url: string;
  /** Stops the server, and keeps its port and data for `resume`. */
  pause(): Promise<void>;
  resume(): Promise<void>;
  flush(): Promise<void>;
  stop(): Promise<void>;
}

/** A real, empty Redis, set up as production needs it. Throws `ProgramUnavailableError` where none can be had. */
export async function startRedis(): Promise<TestRedis> {
  const port = await freePort();
  const url = `redis://${LOOPBACK}:${port}`;
  const answers = (): Promise<boolean> =>
    send(url, "PING").then(
      () => true,
      () => false,
    );
  const service = await containerOrBinary(
    () => redisContainer(port, answers),
    () => redisProcess(port, answers),
  );
  return {
    url,
    pause: service.halt,
    resume: service.launch,
    flush: (): Promise<void> => send(url, "FLUSHALL"),
    stop: service.remove,
  };
}

export function redisProgram(): Promise<string> {
  return findProgram("redis-server", "redis-server");
}

async function redisContainer(port: number, answers: () => Promise<boolean>): Promise<Service> {
  const { GenericContainer } = await import("testcontainers");
  const plan = new GenericContainer(IMAGE)
    .withCommand(["redis-server", ...SETTINGS])
    .withExposedPorts({ container: CONTAINER_PORT, host: port });
  return startContainer(plan, answers);
}

async function redisProcess(port: number, answers: () => Promise<boolean>): Promise<Service> {
  return startProcess({
    program: await redisProgram(),
    args: ["--bind", LOOPBACK, "--port", String(port), ...SETTINGS],
    folder: await scratchFolder(tmpdir(), "redis"),
    options: { env: {} },
    answers,
  });
}

async function send(url: string, command: string): Promise<void> {
  const client = new Redis(url, { retryStrategy: null, commandTimeout: COMMAND_DEADLINE_MS, disconnectTimeout: 0 });
  // The command's own rejection reports a failed connection.
  client.on("error", () => {});
  try {
    await client.call(command);
  } finally {
    client.disconnect();
  }
}
