import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "./lock.ts";

async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "council-lock-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

test("of contenders that start together, two never hold the lock at once", async () => {
  const folder = await scratch();
  let holders = 0;
  const seen = [];
  async function contend(_, index) {
    let lock = await tryLock(folder, "command");
    while (Array.isArray(lock)) {
      await new Promise((resolve) => setTimeout(resolve, 5 + 7 * index));
      lock = await tryLock(folder, "command");
    }
    holders++;
    await new Promise((resolve) => setTimeout(resolve, 20));
    seen.push(holders--);
    await lock.release();
  }

  await Promise.all(Array.from({ length: 8 }, contend));

  expect(seen).toEqual(Array(8).fill(1));
  expect(await readdir(folder)).toEqual([]);
});

test("folders that differ only past the longest socket address have a lock each", async () => {
  const parent = join(await scratch(), "é".repeat(100));
  for (const folder of [join(parent, "a"), join(parent, "b")]) {
    await mkdir(folder, { recursive: true });
    onTestFinished((await tryLock(folder, "service")).release);

    expect(await tryLock(folder, "command")).toMatchObject([{ role: "service" }]);
  }
});
