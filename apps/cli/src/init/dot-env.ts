import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { realpath, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readTextFile, SettingsError } from "@council/config";

const OWNER_ONLY = 0o600;

/** One whole assignment, so that a line inside a quoted value is not taken for another. */
const ASSIGNMENT =
  /^([ \t]*(?:export[ \t]+)?)([\w.-]+)[ \t]*[=:][ \t]*(?:"(?:\\"|[^"])*"|'[^']*'|`[^`]*`|[^#\r\n]*?(?=[ \t]*(?:#|$)))/gm;

function quoted(name: string, value: string): string {
  if (/^[\w@%+=:,./*-]*$/.test(value)) return value;
  const quote = ["'", '"'].find((mark) => !value.includes(mark));
  if (quote === undefined) throw new SettingsError(`${name} holds both kinds of quote. Write it into .env by hand.`);
  return `${quote}${value}${quote}`;
}

/** Changes each value where it stands, or adds it at the end. All other text stays as it is. */
export function withValues(text: string, values: Record<string, string>): string {
  const unplaced = new Map(Object.entries(values));
  const edited = text.replace(ASSIGNMENT, (whole, lead: string, typed: string) => {
    const name = typed.toUpperCase();
    const value = values[name];
    unplaced.delete(name);
    return value === undefined ? whole : `${lead}${name}=${quoted(name, value)}`;
  });
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const added = [...unplaced].map(([name, value]) => `${name}=${quoted(name, value)}${newline}`).join("");
  return `${edited}${added !== "" && /[^\n]$/.test(edited) ? newline : ""}${added}`;
}

/** Replaces the file in one step, so that a crash leaves the old one or the new. */
export async function saveValues(folder: string, values: Record<string, string>): Promise<void> {
  const named = join(folder, ".env");
  const [path, text] = existsSync(named) ? [await realpath(named), readTextFile(named, ".env")] : [named, ""];
  const edited = withValues(text, values);
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, edited, { mode: OWNER_ONLY, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    const { code } = error as NodeJS.ErrnoException;
    throw new SettingsError(`Cannot write ${path} (${code}). Run council init in a folder that you may write to.`);
  }
}
