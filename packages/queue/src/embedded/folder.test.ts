import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createBackend } from "../bull-backend.ts";
import { startStuckWorker } from "../fixtures/child.ts";
import { eventually, idle, job } from "../fixtures/jobs.ts";
import { openBackend, openClient, StoreFormatError, StoreInUseError, StoreUnreachableError } from "../index.ts";
import { openDatabase } from "./database.ts";
import { openEmbeddedDriver } from "./driver.ts";

const HOUR = 3_600_000;

// Creating a database takes seconds, so these tests share one folder. Its path is too long for a socket address.
const scratch = await mkdtemp(join(tmpdir(), "council-queue-"));
const dataDir = join(scratch, "long-".repeat(30));
const folder = join(dataDir, "queue");
const options = { redisUrl: null, dataDir, onError: (error) => expect.soft(error).toBeUndefined() };
afterAll(() => rm(scratch, { recursive: true }));

async function closedAfterwards(opening) {
  const opened = await opening;
  onTestFinished(opened.close);
  return opened;
}

test("a first start that was killed half-way is begun again, in a folder for its owner alone", async () => {
  const first = startStuckWorker(dataDir);
  await eventually(() => expect(existsSync(join(folder, "postgres"))).toBe(true));
  await first.kill();
  // What a kill leaves a little later: PGlite takes this file for a finished database.
  await writeFile(join(folder, "postgres", "PG_VERSION"), "19\n");

  const backend = await closedAfterwards(openBackend(options));

  expect(await backend.reachable()).toBe(true);
  for (const path of [dataDir, folder]) expect((await stat(path)).mode & 0o777).toBe(0o700);
});

test("a service keeps the store from a second one, even while frozen, and after kill -9 nothing is lost", async () => {
  const service = startStuckWorker(dataDir);
  await service.said("ready");
  const command = await closedAfterwards(openClient(options));
  await eventually(() => command.store.put("saved", "answer", "1", HOUR));
  await command.add("verdict", job("interrupted"));
  await service.said("running");

  service.signal("SIGSTOP");
  await expect(openBackend(options)).rejects.toThrow(StoreInUseError);
  await expect(command.counts("verdict")).rejects.toThrow(StoreUnreachableError);
  await service.kill();
  expect(await command.reachable()).toBe(false);

  const restarted = await closedAfterwards(openBackend(options));
  const runs = [];
  await restarted.work("verdict", async ({ data }) => void runs.push(data), { concurrency: 1 });
  await idle(restarted, "verdict");
  expect(runs).toEqual(["interrupted"]);
  expect(await restarted.store.list("saved")).toEqual([["answer", "1"]]);
  expect((await readdir(folder)).filter((name) => name.endsWith(".sock"))).toHaveLength(1);
});

test("a service waits for a command to finish, and the next command goes through that service", async () => {
  const direct = await closedAfterwards(openClient(options));
  expect(direct.throughService).toBe(false);
  const starting = closedAfterwards(openBackend(options));
  await direct.add("enqueued", job("direct"));
  expect(await Promise.race([starting, sleep(1000, "waiting")])).toBe("waiting");
  await direct.close();
  const service = await starting;

  const { store, add, counts, throughService } = await closedAfterwards(openClient(options));
  const large = JSON.stringify("é\u2028😀".repeat(40_000));
  await add("enqueued", job("through"));
  await store.put("channel", "large", large, HOUR);

  expect(throughService).toBe(true);
  expect(await counts("enqueued")).toEqual({ waiting: 2, active: 0, delayed: 0, failed: 0, nextDueInMs: null });
  expect(await store.claim("channel", "large", "other", HOUR)).toBe(large);
  expect(await store.add("channel", [["sum", 2]], HOUR)).toEqual([2]);
  await expect(store.add("channel", [["sum", 0.5]], HOUR)).rejects.toThrow("whole number");
  await store.remove("channel", "large", undefined);
  expect(await store.get("channel", ["large", "sum"])).toEqual([null, "2"]);
  expect(await store.list("channel")).toEqual(await service.store.list("channel"));
});

test("a store written in format 1 opens with its jobs and entries, and its expired entries are swept", async () => {
  const { database } = await openDatabase(folder);
  await database.exec(await readFile(new URL("../fixtures/format-1.sql", import.meta.url), "utf8"));
  await database.close();
  // A dump would load into any version, but format 1's files need this one.
  expect(await readFile(join(folder, "postgres", "PG_VERSION"), "utf8")).toBe("19\n");

  const driver = await openEmbeddedDriver(folder, options.onError);
  const backend = await closedAfterwards(createBackend(driver));
  await backend.add("verdict", job("owner/name#1", { data: "dropped, as its key is taken" }));
  expect(await backend.counts("verdict")).toMatchObject({ waiting: 1, delayed: 1 });
  expect(await backend.store.list("answers")).toEqual([["owner/name#1", '{"verdict":"approve"}']]);
  expect(await backend.store.add("spend", [["day", 1]], HOUR)).toEqual([43]);
  const runs = [];
  await backend.bullQueue("verdict").promoteJobs();
  await backend.work("verdict", async ({ data }) => void runs.push(data), { concurrency: 1 });
  await idle(backend, "verdict");
  expect(runs.sort()).toEqual(["delayed", "waiting"]);
  await backend.close();

  const swept = await openDatabase(folder);
  onTestFinished(() => swept.pool.end());
  const { rows } = await swept.pool.query("SELECT key FROM entry WHERE table_name = 'answers'");
  expect(rows).toEqual([{ key: '"owner/name#1"' }]);
});

test.each([
  ['{"format":2}', "written by a newer Council"],
  ["{", "cannot be opened"],
])("a store stamped %s is refused and left as it is", async (stamp, message) => {
  const other = await mkdtemp(join(scratch, "other-"));
  await mkdir(join(other, "queue", "postgres"), { recursive: true });
  await writeFile(join(other, "queue", "format.json"), stamp);

  const opening = openBackend({ ...options, dataDir: other });

  await expect(opening).rejects.toThrow(StoreFormatError);
  await expect(opening).rejects.toThrow(message);
  expect((await readdir(join(other, "queue"))).sort()).toEqual(["format.json", "postgres"]);
});
