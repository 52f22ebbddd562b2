import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { cloneAt, discard, nullIfGone, RECEIPTS, TEMPORARY } from "./clone.ts";
import { type Environment, type Git, run } from "./git.ts";

const HOUR_MS = 3_600_000;
const UNUSED_CLONE_MS = 30 * 24 * HOUR_MS;
const UNUSED_COMMIT_MS = 14 * 24 * HOUR_MS;
/** Longer than any fetch or repack may run, so that what is older belongs to no living process. */
const ABANDONED_HOURS = 2;
const REPACK_DEADLINE_MS = HOUR_MS;
/** Every fetch reads every receipt. A commit that loses its receipt is fetched again when it is needed. */
const MOST_RECEIPTS = 300;
/** Git's own thresholds for tidying. It judges loose objects by one of their 256 folders. */
const MOST_PACKS = 50;
const MOST_LOOSE_IN_A_FOLDER = 27;

interface Aged {
  name: string;
  path: string;
  ageMs: number;
}

/** A clone that cannot be tidied does not keep the others from it; the first such fault is thrown at the end. */
export async function trimCache(dir: string, environment: Environment): Promise<void> {
  const entries = await youngestFirst(dir);
  await remove(entries.filter(isAbandoned));
  const faults: unknown[] = [];
  for (const { name, path, ageMs } of entries) {
    if (name.endsWith(".git")) await trimClone(cloneAt(path, environment), ageMs).catch((fault) => faults.push(fault));
  }
  if (faults.length > 0) throw faults[0];
}

async function trimClone(clone: Git, ageMs: number): Promise<void> {
  const receipts = await youngestFirst(join(clone.gitDir, RECEIPTS));
  if ((receipts[0]?.ageMs ?? ageMs) > UNUSED_CLONE_MS) return discard(clone);

  // The youngest always stays, or a quiet repository would be fetched from nothing.
  const stale = receipts.filter((receipt, at) => at > 0 && (at >= MOST_RECEIPTS || receipt.ageMs > UNUSED_COMMIT_MS));
  const packs = await youngestFirst(join(clone.objectsDir, "pack"));
  const loose = await youngestFirst(join(clone.objectsDir, "17"));
  await remove([...stale, ...[...packs, ...(await youngestFirst(clone.gitDir))].filter(isAbandoned)]);

  const isCluttered =
    packs.filter(({ name }) => name.endsWith(".pack")).length > MOST_PACKS || loose.length > MOST_LOOSE_IN_A_FOLDER;
  if (stale.length === 0 && !isCluttered) return;
  // Unlike `git gc` these take no lock. Young objects stay, since a running fetch has no receipt for them yet.
  const expiry = `${ABANDONED_HOURS}.hours.ago`;
  const repack = ["repack", "-A", "-d", "-n", "--quiet", "--no-write-bitmap-index", `--unpack-unreachable=${expiry}`];
  await run(clone, repack, { deadlineMs: REPACK_DEADLINE_MS });
  await run(clone, ["prune", `--expire=${expiry}`], { deadlineMs: REPACK_DEADLINE_MS });
}

/** What a killed process leaves: drafts, and the `.keep` file that shields a pack while it is fetched. */
function isAbandoned({ name, ageMs }: Aged): boolean {
  const isTemporary = name.startsWith(TEMPORARY) || name.startsWith(".tmp-") || name.endsWith(".keep");
  return isTemporary && ageMs > ABANDONED_HOURS * HOUR_MS;
}

async function remove(entries: Aged[]): Promise<void> {
  await Promise.all(entries.map(({ path }) => rm(path, { recursive: true, force: true })));
}

async function youngestFirst(folder: string): Promise<Aged[]> {
  const names = (await readdir(folder).catch(nullIfGone)) ?? [];
  const entries = await Promise.all(
    names.map(async (name) => {
      const path = join(folder, name);
      const stats = await stat(path).catch(nullIfGone);
      return stats ? [{ name, path, ageMs: Date.now() - stats.mtimeMs }] : [];
    }),
  );
  return entries.flat().sort((one, other) => one.ageMs - other.ageMs);
}
