import type { PGlite } from "@electric-sql/pglite";
import type { Store } from "../backend.ts";
import { digest } from "../digest.ts";
import type { Pool } from "./pool.ts";

/** `id` is the key's digest and `key` its JSON, so that any string can be a key. */
export const STORE_SCHEMA = `
CREATE TABLE IF NOT EXISTS public.entry (
  table_name text NOT NULL,
  id text NOT NULL,
  key text NOT NULL,
  value text NOT NULL,
  expires_at bigint NOT NULL,
  PRIMARY KEY (table_name, id)
)`;

const UPSERT = `
INSERT INTO public.entry AS held VALUES ($1, $2, $3, $4, $5::bigint + $6::bigint)
ON CONFLICT (table_name, id) DO UPDATE SET`;

const PUT = `${UPSERT} value = excluded.value, expires_at = excluded.expires_at`;

/** A write that treats an expired entry as absent, and gives a live one `liveValue` without lengthening its life. */
function mergeWith(liveValue: string): string {
  return `${UPSERT}
    value = CASE WHEN held.expires_at > $5 THEN ${liveValue} ELSE excluded.value END,
    expires_at = CASE WHEN held.expires_at > $5 THEN held.expires_at ELSE excluded.expires_at END
    RETURNING value`;
}

const CLAIM = mergeWith("held.value");
const ADD = mergeWith("(held.value::bigint + excluded.value::bigint)::text");

function upsertParameters(table: string, key: string, value: string, ttlMs: number): unknown[] {
  return [table, digest(key), JSON.stringify(key), value, Date.now(), ttlMs];
}

export function createEmbeddedStore(database: PGlite, pool: Pool): Store {
  return {
    async get(table, keys): Promise<(string | null)[]> {
      const ids = keys.map(digest);
      const { rows } = await pool.query<{ id: string; value: string }>(
        "SELECT id, value FROM public.entry WHERE table_name = $1 AND id = ANY($2) AND expires_at > $3",
        [table, ids, Date.now()],
      );
      const values = new Map(rows.map(({ id, value }) => [id, value]));
      return ids.map((id) => values.get(id) ?? null);
    },
    async list(table): Promise<[string, string][]> {
      const { rows } = await pool.query<{ key: string; value: string }>(
        "SELECT key, value FROM public.entry WHERE table_name = $1 AND expires_at > $2",
        [table, Date.now()],
      );
      return rows.map(({ key, value }) => [JSON.parse(key), value]);
    },
    async put(table, key, value, ttlMs): Promise<void> {
      await pool.query(PUT, upsertParameters(table, key, value, ttlMs));
    },
    async claim(table, key, value, ttlMs): Promise<string> {
      const { rows } = await pool.query<{ value: string }>(CLAIM, upsertParameters(table, key, value, ttlMs));
      return rows[0]?.value ?? value;
    },
    async remove(table, key, ifValue): Promise<void> {
      await pool.query("DELETE FROM public.entry WHERE table_name = $1 AND id = $2 AND value = COALESCE($3, value)", [
        table,
        digest(key),
        ifValue ?? null,
      ]);
    },
    add: (table, amounts, ttlMs) =>
      database.transaction(async (transaction) => {
        const sums: number[] = [];
        for (const [key, amount] of amounts) {
          const parameters = upsertParameters(table, key, String(amount), ttlMs);
          const { rows } = await transaction.query<{ value: string }>(ADD, parameters);
          sums.push(Number(rows[0]?.value));
        }
        return sums;
      }),
  };
}

export async function deleteExpired(pool: Pool): Promise<void> {
  await pool.query("DELETE FROM public.entry WHERE expires_at <= $1", [Date.now()]);
}
