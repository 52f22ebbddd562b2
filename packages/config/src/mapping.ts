import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { SettingsError } from "./faults.ts";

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
