import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { z } from "zod";
import { SettingsError } from "./faults.ts";

/** Only the variables that are set. */
export type Environment = Readonly<Record<string, string>>;

export function readTextFile(path: string, what: string): string {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new SettingsError(`${what}: cannot read ${path} (${(error as NodeJS.ErrnoException).code}). Check the path.`);
  }
  if (text.includes("\0")) throw new SettingsError(`${what}: ${path} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

export function parseDotEnv(text: string): Record<string, string> {
  // Shells keep a `#` inside a word and .env readers cut there, which would silently shorten a password.
  const cut = /^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=(?:[ \t]*[^\s"'`#]+#|#\S)/m.exec(text)?.[1];
  if (cut !== undefined)
    throw new SettingsError(`${cut} in .env has a # in its value. Put the value in single quotes.`);
  const values = Object.fromEntries(Object.entries(parse(text)).map(([name, value]) => [name.toUpperCase(), value]));
  // Readers skip a line that they cannot parse, and `TIME_AUTOMERGE off` would then merge.
  const skipped = [...text.matchAll(/^[^#=\r\n]*?\b(TIME_\w+)/gim)]
    .map(([, name = ""]) => name.toUpperCase())
    .filter((name) => !Object.keys(values).some((key) => key.endsWith(name)));
  if (skipped.length > 0) {
    throw new SettingsError(
      ...skipped.map((name) => `The line for ${name} in .env is not a setting. Write it as ${name}=value.`),
    );
  }
  return values;
}

/** The process's variables, laid over those of `.env` in `folder`, if one is given. An empty value is unset. */
export function loadEnvironment(variables: NodeJS.ProcessEnv, folder: string | null): Environment {
  const path = folder === null ? null : join(folder, ".env");
  const saved = path !== null && existsSync(path) ? parseDotEnv(readTextFile(path, ".env")) : {};
  const entries = [...Object.entries(saved), ...Object.entries(variables)].map(([name, value = ""]) => [
    name,
    // Docker's --env-file keeps quotes, and editors curl them.
    value
      .trim()
      .replace(/^"(.*)"$|^'(.*)'$|^[“‘](.*)[”’]$/s, "$1$2$3")
      .trim(),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

/** `fix` completes "Set it to …". The value is left out of the message, since it may be a secret in the wrong place. */
export function setting<Value>(environment: Environment, name: string, schema: z.ZodType<Value>, fix: string): Value {
  const result = schema.safeParse(environment[name]);
  if (result.success) return result.data;
  throw new SettingsError(`${name} is ${name in environment ? "not valid" : "not set"}. Set it to ${fix}.`);
}

/** Commas inside a glob's braces do not separate, and quotes around an item are not part of it. */
export function splitList(text: string): string[] {
  return (text.match(/(?:\{[^{}]*\}|[^,\n])+/g) ?? [])
    .map((item) =>
      item
        .trim()
        .replace(/^["'“‘]|["'”’]$/g, "")
        .trim(),
    )
    .filter((item) => item !== "");
}

export const list = z.string().transform(splitList);

export const address = z.url({ protocol: /^https?$/ });

const CHILD_VARIABLES = /^(PATH|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|GIT_SSL_CA(INFO|PATH))$/i;

/** All that git and the model CLIs may see: how to find programs, and how to reach the network. */
export function childEnvironment(environment: Environment, more: string[] = []): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => CHILD_VARIABLES.test(name) || more.includes(name)),
  );
}
