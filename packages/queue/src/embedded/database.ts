import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { LATEST_SCHEMA_VERSION, runMigrations } from "bullmq";
import { asError, StoreFormatError } from "../errors.ts";
import { Pool } from "./pool.ts";
import { STORE_SCHEMA } from "./store.ts";

/** Raise it when our table changes, or PGlite moves to a PostgreSQL major that cannot read the old files. */
const FORMAT = 1;

/** Written last, so a folder without one holds only a first start that was cut short. */
interface Stamp {
  format: number;
  bullmqSchema: number;
}

export interface Database {
  database: PGlite;
  pool: Pool;
}

/** The caller holds the folder's lock. A null folder keeps the database in memory. */
export async function openDatabase(folder: string | null): Promise<Database> {
  if (folder === null) return start(undefined, true);
  const files = join(folder, "postgres");
  const stampFile = join(folder, "format.json");
  const stamp = await readStamp(stampFile);
  if (stamp === null) await rm(files, { recursive: true, force: true });
  const outdated = stamp === null || stamp.bullmqSchema < LATEST_SCHEMA_VERSION;
  const opened = await start(files, outdated).catch((error: unknown) => {
    throw damaged(folder, error);
  });
  if (outdated) {
    const current: Stamp = { format: FORMAT, bullmqSchema: LATEST_SCHEMA_VERSION };
    await writeFile(`${stampFile}.new`, JSON.stringify(current), { flush: true });
    await rename(`${stampFile}.new`, stampFile);
  }
  return opened;
}

async function start(files: string | undefined, migrate: boolean): Promise<Database> {
  // The default of 128 MB is all touched in time, and a to-do list needs a fraction of it.
  const startParams = [...PGlite.defaultStartParams, "-c", "shared_buffers=16MB", "-c", "search_path=bullmq,public"];
  const database = await PGlite.create({ dataDir: files, startParams });
  const pool = new Pool(database);
  if (migrate) {
    await runMigrations(pool);
    await pool.query(STORE_SCHEMA);
  }
  return { database, pool };
}

async function readStamp(file: string): Promise<Stamp | null> {
  const folder = join(file, "..");
  let stamp: Stamp;
  try {
    const { format, bullmqSchema } = JSON.parse(await readFile(file, "utf8"));
    stamp = { format, bullmqSchema };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw damaged(folder, error);
  }
  if (stamp.format > FORMAT) {
    throw new StoreFormatError(
      `The embedded store in ${folder} was written by a newer Council (format ${stamp.format}; this one reads ${FORMAT}). Upgrade Council, or set TIME_DATA_DIR to another folder.`,
    );
  }
  if (stamp.format !== FORMAT) throw damaged(folder, "format.json names no format");
  return stamp;
}

function damaged(folder: string, cause: unknown): StoreFormatError {
  return new StoreFormatError(
    `The embedded store in ${folder} cannot be opened (${asError(cause).message}). If it is damaged, delete that folder: the next sweep rebuilds the work from the forge, and only the record of spending is lost.`,
    { cause },
  );
}
