import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { condaProgram, freePort } from "@council/testkit";
import { describeWith } from "@council/testkit/availability";
import { installClis } from "@council/testkit/clis";
import { startCouncil } from "@council/testkit/council-process";
import { SYSTEM_PATH } from "@council/testkit/programs-lifetime";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import shipped from "../seats.json" with { type: "json" };
import { eventually, reviewsBy, untilMerged, useWorld } from "./world.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SEATS = Object.keys(shipped.seats);
const [compose, actionlint, clis] = await Promise.all([
  condaProgram("docker-compose", "docker-compose"),
  condaProgram("actionlint", "actionlint"),
  installClis(),
]);
const dockerfile = await readFile(join(ROOT, "Dockerfile"), "utf8");

describeWith(["gitea", "redis"], "docker-compose.yml, with its services run as processes (Gitea)", () => {
  const world = useWorld("gitea", {
    serve: false,
    seats: ["haiku", "terra", "kimi"],
    settings: { TIME_REVIEW: "claude:haiku, codex" },
  });
  const running = [];
  afterAll(() => Promise.all(running.map((each) => each.stop("SIGKILL"))));

  /** The file as Compose reads it, with these settings in `.env`. */
  async function servicesFor(settings, ...flags) {
    const project = join(world.folder, "project");
    await mkdir(project, { recursive: true });
    for (const name of ["docker-compose.yml", "seats.json", "examples"]) {
      await cp(join(ROOT, name), join(project, name), { recursive: true });
    }
    const lines = Object.entries(settings).map(([name, value]) => `${name}='${value}'\n`);
    await writeFile(join(project, ".env"), lines.join(""));
    const options = { cwd: project, env: { HOME: project }, extendEnv: false };
    const { stdout, stderr } = await execa(compose, [...flags, "config", "--format", "json"], options);
    expect(stderr).toBe("");
    return JSON.parse(stdout).services;
  }

  function namesOf(services, matches) {
    return Object.keys(services).filter((name) => matches(services[name]));
  }

  const starts = ({ scale }) => scale !== 0;

  /** Only what would come from the image and the network is replaced: Redis, paths and ports. */
  async function runService({ command, environment, volumes, ports }) {
    const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== null));
    expect(given.REDIS_URL).toBe("redis://redis:6379");
    const settings = {
      ...given,
      REDIS_URL: world.redis.url,
      TIME_SEATS_FILE: volumes.find(({ target }) => target === given.TIME_SEATS_FILE).source,
      TIME_PORT: ports?.[0].published ?? String(await freePort()),
      TIME_DATA_DIR: join(world.folder, `data-${running.length}`),
      PATH: `${clis}:${dirname(process.execPath)}:${SYSTEM_PATH}`,
    };
    const started = { ...startCouncil({ ...world, settings }, command), settings };
    running.push(started);
    await started.ready;
    return started;
  }

  test("every shipped seat has a service, and only those with a token or an App start", async () => {
    const services = await servicesFor({ ...world.settings, TIME_SEAT_OPUS_APP_ID: "7" });

    for (const seat of SEATS) expect(services[`seat-${seat}`].command).toEqual(["serve", `seat:${seat}`]);
    expect(namesOf(services, starts).join(" ")).toBe(
      "board producer redis seat-haiku seat-kimi seat-opus seat-terra verdict",
    );
    // Either would stop --scale.
    expect(namesOf(services, (service) => service.ports ?? service.container_name)).toEqual(["board", "producer"]);
  });

  test("each secret goes only where it is needed", async () => {
    const seatsOf = (provider) =>
      SEATS.filter((seat) => shipped.seats[seat].provider === provider).map((seat) => `seat-${seat}`);
    const holders = {
      TIME_TOKEN: ["producer", "verdict"],
      TIME_APP_KEY: ["producer", "verdict"],
      TIME_WEBHOOK_SECRET: ["producer"],
      TIME_BOARD_PASSWORD: ["board"],
      ANTHROPIC_API_KEY: seatsOf("claude"),
      CLAUDE_CODE_OAUTH_TOKEN: seatsOf("claude"),
      CODEX_API_KEY: seatsOf("codex"),
      VENICE_API_KEY: seatsOf("venice"),
      ...Object.fromEntries(
        SEATS.flatMap((seat) =>
          ["", "_APP_KEY"].map((end) => [`TIME_SEAT_${seat.toUpperCase()}${end}`, [`seat-${seat}`]]),
        ),
      ),
    };
    const settings = Object.fromEntries(Object.keys(holders).map((name) => [name, `[${name}]`]));

    const services = await servicesFor(settings, "--profile", "gitea");

    for (const [name, expected] of Object.entries(holders)) {
      const found = namesOf(services, (service) => JSON.stringify(service).includes(`[${name}]`));
      expect(found, name).toEqual(expected.toSorted());
    }
  });

  test("no setting is lost on its way to the containers", async () => {
    const source = await readFile(join(ROOT, "packages/config/src/service-settings.ts"), "utf8");
    const names = /const NAMES =\s*`([^`]+)`/
      .exec(source)[1]
      .split(/\s+/)
      .map((name) => `TIME_${name}`);

    const handedOn = Object.values(await servicesFor({})).flatMap(({ environment = {} }) => Object.keys(environment));

    // The image sets the first three, and only init and doctor read the last.
    const withheld = ["TIME_HOST", "TIME_PORT", "TIME_DATA_DIR", "TIME_WEBHOOK_URL"];
    expect(names.filter((name) => !handedOn.includes(name))).toEqual(withheld);
  });

  test("with no .env yet Gitea can start, ports are on loopback, and Redis is private and keeps its data", async () => {
    const services = await servicesFor({}, "--profile", "gitea");

    const published = Object.values(services).flatMap(({ ports = [] }) => ports);
    expect(published.map((port) => `${port.host_ip}:${port.published}`)).toEqual([
      "127.0.0.1:8378",
      "127.0.0.1:3000",
      "127.0.0.1:8377",
    ]);
    expect(services.redis.command.join(" ")).toContain("--appendonly yes --maxmemory-policy noeviction");
    expect(services.redis.volumes).toMatchObject([{ type: "volume", target: "/data" }]);
    expect([services.redis, services.gitea].map(({ networks }) => Object.keys(networks))).toEqual([
      ["queue"],
      ["default"],
    ]);
  });

  test("a seat of the operator's own gets its token and no other secret", async () => {
    const files = ["-f", "docker-compose.yml", "-f", "examples/compose.own-seat.yml"];

    const own = (await servicesFor({ ...world.settings, TIME_SEAT_LEFTOVERS: "its-own" }, ...files))["seat-leftovers"];

    expect(starts(own)).toBe(true);
    expect(Object.keys(own.environment).filter((name) => /TOKEN|KEY|SEAT_/.test(name))).toEqual([
      "TIME_SEAT_LEFTOVERS",
    ]);
    expect(own.volumes.map(({ target }) => target)).toEqual([
      "/etc/council/seats.json",
      "/etc/council/leftovers-seat.mjs",
    ]);
  });

  test("the recommended council, with haiku scaled to four, breaks a tie, merges, and stops cleanly", async () => {
    const services = await servicesFor({ ...world.settings, COUNCIL_BOARD_PORT: await freePort() });
    const names = [...namesOf(services, (service) => service.build && starts(service)), ...Array(3).fill("seat-haiku")];
    const containers = [];
    for (const name of names) containers.push(await runService(services[name]));
    const [program, ...args] = JSON.parse(/^HEALTHCHECK .*\n +CMD (.*)$/m.exec(dockerfile)[1]);
    const health = async ({ settings }) =>
      (await execa(program, args, { env: settings, extendEnv: false, reject: false })).exitCode;

    const pull = await world.openPull({ answers: { terra: "object" } });

    await untilMerged(pull);
    for (const [seat, user] of Object.entries(world.seats)) {
      expect([pull.calls(seat).length, (await reviewsBy(pull, user)).length], seat).toEqual([1, 1]);
    }
    for (const container of containers) expect(await health(container)).toBe(0);
    await world.redis.pause();
    await eventually(() => health(containers[0])).toBe(1);
    await world.redis.resume();
    for (const { code } of await Promise.all(containers.map((each) => each.stop()))) expect(code).toBe(0);
  }, 120_000);
});

test("the image pins the CLIs that the tests run", async () => {
  const { dependencies } = JSON.parse(await readFile(join(clis, "../../package.json"), "utf8"));

  expect(dockerfile).toContain(`ARG CODEX_VERSION=${dependencies["@openai/codex"]}\n`);
  expect(dockerfile).toContain(`ARG CLAUDE_CODE_VERSION=${dependencies["@anthropic-ai/claude-code"]}\n`);
});

test("the Actions example passes actionlint, and keeps its data folder on a volume", async () => {
  const path = join(ROOT, "examples/gitea-actions.yml");
  const { container, steps } = parse(await readFile(path, "utf8")).jobs.council;

  expect(await execa(actionlint, [path], { reject: false })).toMatchObject({ exitCode: 0, stdout: "" });
  expect(container.volumes).toEqual([`council-data:${steps.at(-1).env.TIME_DATA_DIR}`]);
});
