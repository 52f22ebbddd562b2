/** Keeps the run's own pushes and reads out of Gitea's restarts, so that only the service meets them. */
export interface Gate {
  through<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Waits for the work that is under way, and holds back the rest until `outage` is over. */
  closeFor(outage: () => Promise<void>): Promise<void>;
}

export function openGate(): Gate {
  const underWay = new Set<Promise<unknown>>();
  let open: Promise<void> = Promise.resolve();
  return {
    through(work) {
      const result = open.then(work);
      underWay.add(result);
      return result.finally(() => underWay.delete(result));
    },
    closeFor(outage) {
      open = Promise.allSettled([open, ...underWay]).then(outage);
      return open;
    },
  };
}
