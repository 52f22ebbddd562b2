import { closest, distance } from "fastest-levenshtein";

/** Mistakes of the operator's, each a sentence that names the setting and its fix. */
export class SettingsError extends Error {
  readonly faults: string[];

  constructor(...faults: string[]) {
    super(faults.join("\n"));
    this.name = "SettingsError";
    this.faults = faults;
  }
}

/** Runs every reader, so that all faults are reported at once. */
export function gatherList<Value>(readers: (() => Value)[]): Value[] {
  const faults = new Set<string>();
  const values = readers.flatMap((read) => {
    try {
      return [read()];
    } catch (error) {
      if (!(error instanceof SettingsError)) throw error;
      for (const fault of error.faults) faults.add(fault);
      return [];
    }
  });
  if (faults.size > 0) throw new SettingsError(...faults);
  return values;
}

export function gather<Values extends object>(readers: { [Key in keyof Values]: () => Values[Key] }): Values {
  const entries = Object.entries<() => unknown>(readers);
  return Object.fromEntries(
    gatherList(
      entries.map(([key, read]) => (): [string, unknown] => [key, read()]),
    ),
  ) as Values;
}

/** The name that `typed` is most likely a slip for, if any is near. */
export function slipFor(typed: string, names: string[]): string | null {
  const nearest = closest(typed, names);
  return distance(typed, nearest) <= 2 ? nearest : null;
}
