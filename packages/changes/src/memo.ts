import { LRUCache } from "lru-cache";

/** Computes a value once for all who ask for it. They share the value, so none may change it. */
export type Memo = <T>(key: string[], compute: () => Promise<T>) => Promise<T>;

/** Room for the largest change that is reviewed. */
const MOST_BYTES = 16 * 1024 * 1024;
/** A pull request takes about six, and is seldom asked about once its seats have read it. */
const MOST_VALUES = 600;
/** About what the engine spends on a value beside its characters. */
const OVERHEAD_BYTES = 32;

export function createMemo(): Memo {
  const known = new LRUCache<string, { value: unknown }>({
    max: MOST_VALUES,
    maxSize: MOST_BYTES,
    sizeCalculation: (entry, key) => weigh([entry, key]),
  });
  const running = new Map<string, Promise<unknown>>();
  return async <T>(parts: string[], compute: () => Promise<T>): Promise<T> => {
    const key = JSON.stringify(parts);
    const entry = known.get(key);
    if (entry) return entry.value as T;
    if (running.has(key)) return running.get(key) as Promise<T>;
    const promise = compute();
    running.set(key, promise);
    try {
      const value = await promise;
      known.set(key, { value });
      return value;
    } finally {
      running.delete(key);
    }
  };
}

function weigh(value: unknown): number {
  if (typeof value === "string") return OVERHEAD_BYTES + value.length;
  const parts = typeof value === "object" && value !== null ? Object.values(value) : [];
  return parts.reduce((sum: number, part) => sum + weigh(part), OVERHEAD_BYTES);
}
