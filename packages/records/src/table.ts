import type { Store } from "@council/queue";
import type { z } from "zod";

/** Of job payloads and of every table. It is part of each table's name, so two formats never meet. */
export const FORMAT_VERSION = 1;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

export function tableName(name: string): string {
  return `${name}.v${FORMAT_VERSION}`;
}

/** One table of the store, whose values are JSON of one shape. */
export interface Table<Value> {
  get(key: string): Promise<Value | null>;
  getMany(keys: string[]): Promise<(Value | null)[]>;
  list(): Promise<Map<string, Value>>;
  put(key: string, value: Value, ttlMs?: number): Promise<void>;
  /** Stores the value only if the key is free, and returns what the key then holds. */
  claim(key: string, value: Value): Promise<Value>;
  remove(key: string, ifValue?: Value): Promise<void>;
}

export function openTable<Value>(store: Store, name: string, schema: z.ZodType<Value>, lifeMs: number): Table<Value> {
  const table = tableName(name);
  // Parsing first puts keys in the schema's order, so equal values are equal text.
  const write = (value: Value): string => JSON.stringify(schema.parse(value));
  const read = (text: string): Value => schema.parse(JSON.parse(text));
  const getMany = async (keys: string[]): Promise<(Value | null)[]> =>
    keys.length === 0 ? [] : (await store.get(table, keys)).map((text) => (text === null ? null : read(text)));
  return {
    getMany,
    get: async (key) => (await getMany([key]))[0] ?? null,
    list: async () => new Map((await store.list(table)).map(([key, text]) => [key, read(text)])),
    put: (key, value, ttlMs = lifeMs) => store.put(table, key, write(value), ttlMs),
    claim: async (key, value) => read(await store.claim(table, key, write(value), lifeMs)),
    remove: (key, ifValue) => store.remove(table, key, ifValue === undefined ? undefined : write(ifValue)),
  };
}
