import type { ChangedFile, Tree } from "@council/changes";
import { z } from "zod";
import { asData, bytesIn, cutToBytes, type Redact } from "./data.ts";
import { MOST_TOOL_CALLS } from "./limits.ts";
import { showFile } from "./patch.ts";

export interface ToolDefinition {
  name: string;
  description: string;
  schema: { type: "object"; properties: Record<string, { type: string }>; required: string[] };
}

function define(name: string, description: string, fields: Record<string, string>): ToolDefinition {
  const properties = Object.fromEntries(Object.entries(fields).map(([field, type]) => [field, { type }]));
  return { name, description, schema: { type: "object", properties, required: Object.keys(fields).slice(0, 1) } };
}

export const TOOLS = [
  define("read_file", "A file as changed, from a line on", { path: "string", from: "integer" }),
  define("search", "Lines that hold an exact text, under a path", { text: "string", path: "string" }),
  define("list", "A folder's entries", { path: "string", from: "integer" }),
  define("patch", "A changed file's whole patch", { path: "string", from: "integer" }),
];

/** Read-only access to one revision, within one conversation's allowance. */
export interface Toolbox {
  /** Never rejects: the model is told what was wrong. */
  run(name: string, input: unknown): Promise<string>;
  isSpent(): boolean;
  wasUsed(): boolean;
}

export const TOOLS_SPENT = "You have used up your tools. Reply now.";

/** About 300 lines of code. */
const PAGE_BYTES = 12_000;
const MOST_LINE_BYTES = 1_000;
const MOST_MATCHES = 50;

const inputShape = z.object({
  path: z.string().nullish(),
  text: z.string().nullish(),
  from: z.coerce.number().nullish(),
});

export function openToolbox(tree: Tree, files: ChangedFile[], mostBytes: number, redact: Redact): Toolbox {
  let [callsLeft, bytesLeft] = [MOST_TOOL_CALLS, mostBytes];
  const isSpent = (): boolean => callsLeft <= 0 || bytesLeft <= 0;

  async function look(name: string, input: unknown): Promise<string> {
    const { path: given, text, from } = inputShape.parse(input);
    const path = (given ?? "").replace(/^\.(\/|$)|^\/$|\/$/g, "");
    if (path.startsWith("/") || path.split("/").includes("..")) return "Paths are relative to the repository's root.";
    const found = await find(name, path, text ?? "");
    if (found === null) return "Nothing found.";
    return page(
      redact(found),
      Math.max(1, Math.floor(from ?? 1)),
      Math.min(PAGE_BYTES, bytesLeft),
      name === "read_file",
    );
  }

  async function find(name: string, path: string, text: string): Promise<string | null> {
    switch (name) {
      case "read_file":
        return tree.read(path);
      case "list":
        return (await tree.list(path)).join("\n") || null;
      case "search": {
        const matches = text ? await tree.search(text, path || null, MOST_MATCHES) : [];
        return [...matches, ...(matches.length < MOST_MATCHES ? [] : ["[there may be more]"])].join("\n") || null;
      }
      case "patch": {
        const file = files.find((changed) => changed.path === path || changed.oldPath === path);
        return file ? showFile(file) : null;
      }
      default:
        return "There is no such tool.";
    }
  }

  return {
    isSpent,
    wasUsed: () => callsLeft < MOST_TOOL_CALLS,
    async run(name: string, input: unknown): Promise<string> {
      if (isSpent()) return TOOLS_SPENT;
      callsLeft -= 1;
      // A failure's own words could name the service's folders.
      const result = await look(name, input).catch(() => "That call failed. Check its input.");
      const shown = cutToBytes(result, Math.max(bytesLeft, 0) + MOST_LINE_BYTES);
      bytesLeft -= bytesIn(shown);
      return asData(shown);
    },
  };
}

function page(text: string, from: number, mostBytes: number, numbered: boolean): string {
  const lines = text.split("\n");
  const shown: string[] = [];
  let bytes = 0;
  for (let number = from; number <= lines.length; number += 1) {
    if (bytes >= mostBytes) return [...shown, `[of ${lines.length} lines; go on with from=${number}]`].join("\n");
    const line = `${numbered ? `${number}\t` : ""}${cutToBytes(lines[number - 1] ?? "", MOST_LINE_BYTES)}`;
    shown.push(line);
    bytes += bytesIn(line) + 1;
  }
  return shown.join("\n");
}
