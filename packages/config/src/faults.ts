import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";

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

/** Checks a mapping from a file, laid over `underneath`. Keys may be in any letter case, with dashes or underscores. */
export function parseMapping<Schema extends z.ZodObject>(
  schema: Schema,
  value: unknown,
  where: string,
  underneath: object = {},
): z.output<Schema> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new SettingsError(`${where} must be a mapping of names to values.`);
  }
  const known = Object.keys(schema.shape);
  const plain = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "");
  const spelled: Record<string, unknown> = {};
  const faults: string[] = [];
  for (const [typed, field] of Object.entries(value)) {
    const key = known.find((name) => plain(name) === plain(typed));
    if (key === undefined)
      faults.push(`${where} has the unknown key "${typed}". Did you mean "${closest(typed, known)}"?`);
    else if (key in spelled) faults.push(`${where} has "${key}" twice. Keep one.`);
    else spelled[key] = field;
  }
  const { data, error } = schema.safeParse(
    { ...underneath, ...spelled },
    {
      error: (issue) => (issue.input === undefined ? "it is missing; add it" : undefined),
    },
  );
  faults.push(...(error?.issues.map(({ path, message }) => `${where}, ${path.join(".")}: ${message}.`) ?? []));
  if (data === undefined || faults.length > 0) throw new SettingsError(...faults);
  return data;
}
