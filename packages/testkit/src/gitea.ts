import { chown, copyFile, writeFile } from "node:fs/promises";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { createToken } from "./gitea-api.ts";
import { startSubPathProxy, startWebhookProxy } from "./gitea-proxy.ts";
import { asEnvironment, asIni, type GiteaSettings, labSettings } from "./gitea-settings.ts";
import { freePort, LOOPBACK } from "./ports.ts";
import { findProgram } from "./programs.ts";
import { containerOrBinary, startContainer } from "./programs-docker.ts";
import { type Service, SYSTEM_PATH, scratchFolder, startProcess } from "./programs-lifetime.ts";

const CONDA_PACKAGE = "gitea=1.25";
const IMAGE = "gitea/gitea:1.25-rootless";
const CONTAINER_PORT = 3000;
const NOBODY = { name: "nobody", uid: 65534, gid: 65534 };
/** Every push starts Gitea three times as a hook, a third of that in garbage collection. Timings go without this. */
const SPARING = { GOGC: "800" };
const COMMAND_DEADLINE_MS = 60_000;

export interface GiteaAccess {
  /** The address as a browser shows it, with no trailing slash. */
  url: string;
  admin: { login: string; password: string; token: string };
}

export interface TestGitea extends GiteaAccess {
  /** Keeps the address and the data. Webhooks and merge checks that were still queued are lost. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

interface GiteaService extends Service {
  /** Runs a `gitea` subcommand against this server's data. */
  command(args: string[]): Promise<void>;
}

interface GiteaOptions {
  subPath?: string;
  /** For timings: Gitea's memory is managed as it ships. */
  timed?: boolean;
  /** Whole sections, in place of the usual ones of those names. */
  sections?: GiteaSettings;
}

/** A real, empty Gitea with one admin. Throws `ProgramUnavailableError` where none can be had. */
export async function startGitea(options: GiteaOptions = {}): Promise<TestGitea> {
  const port = await freePort();
  const prefix = (options.subPath ?? "").replace(/^\/*/, "/").replace(/\/$/, "");
  const proxy = prefix === "" ? null : await startSubPathProxy(prefix, port);
  const url = `http://${LOOPBACK}:${proxy?.port ?? port}${prefix}`;
  const settings = { ...labSettings(url), ...options.sections };
  const service = await containerOrBinary(
    () => giteaContainer(port, settings),
    () => giteaProcess(port, settings, options.timed ? {} : SPARING),
  );
  const admin = { login: "operator", password: crypto.randomUUID() };
  await service.command([
    ...["admin", "user", "create", "--admin", "--must-change-password=false"],
    ...["--username", admin.login, "--password", admin.password, "--email", `${admin.login}@example.invalid`],
  ]);
  return {
    url,
    admin: { ...admin, token: await createToken(url, admin, admin.login, ["all"]) },
    restart: (): Promise<void> => service.halt().then(service.launch),
    async stop(): Promise<void> {
      await proxy?.stop();
      await service.remove();
    },
  };
}

async function giteaProcess(port: number, settings: GiteaSettings, tuning: object): Promise<GiteaService> {
  const installed = await findProgram(CONDA_PACKAGE, "gitea");
  // Gitea refuses to run as root, and the account that takes over may not be able to enter root's folders.
  const other = process.getuid?.() === 0 ? NOBODY : null;
  const folder = await scratchFolder(other ? "/tmp" : tmpdir(), "gitea");
  const program = other ? join(folder.path, "gitea") : installed;
  const user = other?.name ?? userInfo().username;
  const ini = join(folder.path, "app.ini");
  const server = { ...settings.server, HTTP_ADDR: LOOPBACK, HTTP_PORT: String(port) };
  await writeFile(ini, asIni({ "": { RUN_USER: user, WORK_PATH: folder.path }, ...settings, server }));
  if (other) {
    await copyFile(installed, program);
    await Promise.all([folder.path, program, ini].map((path) => chown(path, other.uid, other.gid)));
  }
  // conda-forge puts a git beside Gitea, for machines that keep theirs elsewhere.
  const env = { PATH: `${SYSTEM_PATH}:${dirname(installed)}`, HOME: folder.path, USER: user, ...tuning };
  const options = { env, uid: other?.uid, gid: other?.gid };
  const args = ["--config", ini, "web"];
  return {
    ...(await startProcess({ program, args, folder, options, answers: () => isHealthy(port) })),
    async command(words: string[]): Promise<void> {
      const limits = { cwd: folder.path, extendEnv: false, timeout: COMMAND_DEADLINE_MS };
      await execa(program, ["--config", ini, ...words], { ...options, ...limits });
    },
  };
}

async function giteaContainer(port: number, settings: GiteaSettings): Promise<GiteaService> {
  const { GenericContainer, TestContainers } = await import("testcontainers");
  const proxy = await startWebhookProxy();
  await TestContainers.exposeHostPorts(proxy.port);
  const webhook = {
    ...settings.webhook,
    PROXY_URL: `http://host.testcontainers.internal:${proxy.port}`,
    PROXY_HOSTS: "**",
  };
  const plan = new GenericContainer(IMAGE)
    .withEnvironment(asEnvironment({ ...settings, webhook }))
    .withExposedPorts({ container: CONTAINER_PORT, host: port });
  const { container, ...service } = await startContainer(plan, () => isHealthy(port));
  return {
    ...service,
    remove: (): Promise<void> => service.remove().then(proxy.stop),
    async command(words: string[]): Promise<void> {
      const { exitCode, output } = await container.exec(["gitea", ...words]);
      if (exitCode !== 0) throw new Error(`gitea ${words[0]} failed: ${output}`);
    },
  };
}

function isHealthy(port: number): Promise<boolean> {
  return fetch(`http://${LOOPBACK}:${port}/api/healthz`, { signal: AbortSignal.timeout(COMMAND_DEADLINE_MS) }).then(
    (response) => response.ok,
    () => false,
  );
}
