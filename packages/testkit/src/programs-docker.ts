import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { GenericContainer, StartedTestContainer } from "testcontainers";
import { LOOPBACK } from "./ports.ts";
import { type Service, waitUntil } from "./programs-lifetime.ts";

/** Whether a Docker engine on this machine answers. `COUNCIL_DOCKER=off` says no without asking. */
export async function dockerAnswers(): Promise<boolean> {
  if (process.env.COUNCIL_DOCKER === "off" || !dockerIsConfigured()) return false;
  const { getContainerRuntimeClient } = await import("testcontainers");
  return getContainerRuntimeClient().then(
    (client) => ["localhost", LOOPBACK].includes(client.info.containerRuntime.host),
    () => false,
  );
}

/** Spares machines without Docker the second that testcontainers takes to load. */
function dockerIsConfigured(): boolean {
  const sockets = [
    "/var/run/docker.sock",
    join(homedir(), ".docker/run/docker.sock"),
    join(homedir(), ".docker/desktop/docker.sock"),
    join(process.env.XDG_RUNTIME_DIR ?? "/run", "docker.sock"),
  ];
  return Boolean(process.env.DOCKER_HOST) || sockets.some((socket) => existsSync(socket));
}

/** Prefers a container. An engine that answers may still fail to pull or run the image, and then a binary does as well. */
export async function containerOrBinary<Started>(
  container: () => Promise<Started>,
  binary: () => Promise<Started>,
): Promise<Started> {
  if (!(await dockerAnswers())) return binary();
  return container().catch((error: unknown) => {
    process.emitWarning(`The container did not start, so a local binary is tried instead: ${String(error)}`);
    return binary();
  });
}

/** The container's host port must be a fixed one, since Docker picks another at each start. */
export async function startContainer(
  plan: GenericContainer,
  answers: () => Promise<boolean>,
): Promise<Service & { container: StartedTestContainer }> {
  const { getContainerRuntimeClient } = await import("testcontainers");
  const engine = (await getContainerRuntimeClient()).container;
  const container = await plan.start();
  const handle = engine.getById(container.getId());
  const ready = (): Promise<void> => waitUntil(`${container.getName()} to answer`, answers);
  await ready();
  return {
    container,
    launch: (): Promise<void> => engine.restart(handle).then(ready),
    halt: (): Promise<void> => engine.stop(handle, { timeout: 5_000 }),
    async remove(): Promise<void> {
      await container.stop();
    },
  };
}
