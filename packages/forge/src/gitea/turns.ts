export type InTurn = <Result>(key: string, work: () => Promise<Result>) => Promise<Result>;

/** Runs work with the same key one after the other, and forgets a key once it is idle. */
export function takingTurns(): InTurn {
  const last = new Map<string, Promise<unknown>>();
  return async (key, work) => {
    const mine = (last.get(key) ?? Promise.resolve()).then(work, work);
    last.set(key, mine);
    try {
      return await mine;
    } finally {
      if (last.get(key) === mine) last.delete(key);
    }
  };
}
