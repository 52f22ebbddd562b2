import type { Sha } from "@council/rules";
import { type Bytes, decode, fieldsOf, type Git, nullIfNo, run } from "./git.ts";
import { withScratch } from "./scratch.ts";

const MARK = "linguist-generated";
/** Well within what a system allows for arguments. Past it no file counts as generated, so more is read, never less. */
const MOST_ARGUMENT_BYTES = 400_000;

/** Those of `names` that the attributes files of `baseTip` mark as generated, by git's own reading of them. */
export async function generatedAmong(git: Git, baseTip: Sha, names: Bytes[]): Promise<Set<Bytes>> {
  const files = attributesFilesAbove(names);
  if (files.length === 0) return new Set();
  const search = ["grep", "--quiet", "--no-recurse-submodules", "--fixed-strings", "-e", MARK, baseTip, "--", ...files];
  if ((await run(git, search).catch(nullIfNo)) === null) return new Set();

  // Before 2.40 git reads attributes from an index but not from a commit, so an index is made of just these files.
  const listed = fieldsOf(await run(git, ["ls-tree", "-z", baseTip, "--", ...files]));
  const regular = listed.filter((entry) => entry.startsWith("100"));
  const answer = await withScratch(git, async (scratch) => {
    await run(scratch, ["update-index", "-z", "--index-info"], { input: withNuls(regular) });
    return fieldsOf(await run(scratch, ["check-attr", "--cached", "-z", "--stdin", MARK], { input: withNuls(names) }));
  });
  return new Set(names.filter((_, at) => /^(set|true)$/.test(answer[at * 3 + 2] ?? "")));
}

function withNuls(fields: Bytes[]): Bytes {
  return fields.map((field) => `${field}\0`).join("");
}

function attributesFilesAbove(names: Bytes[]): string[] {
  const files = new Set<string>();
  let bytes = 0;
  for (const name of names) {
    // Git would resolve such a name, which only a crafted tree holds, to some other path.
    if (/(^|\/)\.{0,2}(\/|$)/.test(name)) return [];
    let folder = "";
    for (const part of decode(name).split("/")) {
      const file = `${folder}.gitattributes`;
      if (!files.has(file)) bytes += Buffer.byteLength(file);
      if (bytes > MOST_ARGUMENT_BYTES) return [];
      files.add(file);
      folder += `${part}/`;
    }
  }
  return [...files];
}
