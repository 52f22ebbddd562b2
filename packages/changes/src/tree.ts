import { posix } from "node:path";
import type { Sha } from "@council/rules";
import type { Tree } from "./change.ts";
import { decode, fieldsOf, type Git, GitError, linesOf, nullIfNo, run, stream } from "./git.ts";
import { MOST_FILE_BYTES } from "./limits.ts";
import type { Memo } from "./memo.ts";

interface TreeEntry {
  name: string;
  type: string;
  id: string;
  size: number;
}

/** A match in a minified file is cut to this much around it. */
const MOST_MATCH_CHARACTERS = 400;

export function openTree(commit: Sha, using: <T>(work: (git: Git) => Promise<T>) => Promise<T>, memo: Memo): Tree {
  // One listing answers for all the files that a folder lacks, which is most of those that a review asks for.
  function entriesOf(folder: string): Promise<TreeEntry[]> {
    return memo(["folder", commit, folder], () => using((git) => listFolder(git, commit, folder)));
  }
  return {
    async read(asked) {
      const path = withinTree(asked);
      if (path === null) return null;
      const entry = (await entriesOf(posix.dirname(path))).find(({ name }) => name === posix.basename(path));
      if (entry?.type !== "blob") return null;
      if (entry.size > MOST_FILE_BYTES) throw new GitError(`${path} has ${entry.size} bytes, too many to read`);
      return memo(["blob", entry.id], () =>
        using(async (git) => decode(await run(git, ["cat-file", "blob", entry.id]))),
      );
    },
    async list(asked) {
      const folder = withinTree(asked);
      const entries = folder === null ? [] : await entriesOf(folder);
      return entries.map(({ name, type }) => (type === "tree" ? `${name}/` : name));
    },
    async search(text, under, most) {
      const folder = withinTree(under ?? "");
      // Git would take a line break as "or", and no one line holds one.
      if (folder === null || most < 1 || !/^[^\0\n]+$/.test(text)) return [];
      return (await using((git) => search(git, commit, text, folder, most).catch(nullIfNo))) ?? [];
    },
  };
}

/** The path from the root, which is `.` itself, or null for one that leaves the tree. */
function withinTree(asked: string): string | null {
  const path = posix.normalize(`./${asked}`).replace(/\/$/, "");
  return /^\.\.(\/|$)|\0/.test(path) ? null : path;
}

async function listFolder(git: Git, commit: Sha, folder: string): Promise<TreeEntry[]> {
  const output = await run(git, ["ls-tree", "-z", "--long", commit, "--", `${folder}/`]);
  const prefix = folder === "." ? "" : `${folder}/`;
  return fieldsOf(output).flatMap((field) => {
    const [, type = "", id = "", size, path = ""] = /^\d+ (\w+) (\w+) +(\S+)\t(.*)$/s.exec(decode(field)) ?? [];
    // Asked for the inside of a submodule, git lists the submodule itself.
    return path.startsWith(prefix) ? [{ name: path.slice(prefix.length), type, id, size: Number(size) }] : [];
  });
}

async function search(git: Git, commit: Sha, text: string, folder: string, most: number): Promise<string[]> {
  const flags = [
    "-z",
    "-I",
    "--line-number",
    "--no-column",
    "--no-color",
    "--no-recurse-submodules",
    "--fixed-strings",
  ];
  const matches: string[] = [];
  let record = "";
  for await (const lines of linesOf(stream(git, ["grep", ...flags, "-e", text, commit, "--", folder]))) {
    for (const line of lines) {
      record += `${line}\n`;
      const [, path, number, found] = /^\w+:([^\0]*)\0(\d+)\0(.*)\n$/s.exec(decode(record)) ?? [];
      // So far there is only the start of a name with a line break in it.
      if (found === undefined) continue;
      record = "";
      if (matches.push(`${path}:${number}:${around(text, found)}`) >= most) return matches;
    }
  }
  return matches;
}

function around(text: string, line: string): string {
  if (line.length <= MOST_MATCH_CHARACTERS) return line;
  const start = Math.max(0, line.indexOf(text) - MOST_MATCH_CHARACTERS / 2);
  const end = start + MOST_MATCH_CHARACTERS;
  return `${start > 0 ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`;
}
