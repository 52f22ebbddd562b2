import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { createOrigin, numbered, PNG } from "./fixtures/origin.ts";
import { lineText, showsLine } from "./index.ts";
import { MOST_FILE_BYTES, MOST_FILES, MOST_TEXT_BYTES } from "./limits.ts";

async function filesOf(before, after, ignored = []) {
  const origin = createOrigin();
  const base = origin.commit([], before);
  const { files } = await origin.change(base, origin.commit(base, after), ignored);
  return Object.fromEntries(files.map((file) => [file.path, file]));
}

function resultOf(before, after) {
  const origin = createOrigin();
  const baseTip = origin.commit([], before);
  return origin.repository.change({ baseTip, head: origin.commit(baseTip, after), ignored: [] });
}

const linesOf = (file) => file.hunks.flatMap((hunk) => hunk.lines);
const treatments = (files) => Object.fromEntries(Object.values(files).map((file) => [file.path, file.treatment]));
const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`src/${at}.ts`, "text\n"]));
const link = (content) => ({ mode: "120000", content });

describe("the whole change is shown", () => {
  test("edits, additions, deletions and renames, with anchors only where the diff has a new line", async () => {
    const files = await filesOf(
      { "a.ts": numbered(40), "gone.ts": "secret()\n", "old.ts": "moved\nas it is\n" },
      {
        "a.ts": numbered(40, { 2: "two", 30: "thirty" }),
        "gone.ts": null,
        "old.ts": null,
        "new.ts": "moved\nas it is\n",
      },
    );
    expect(files["a.ts"]).toMatchObject({ status: "modified", added: 2, removed: 2, notes: [] });
    expect(files["gone.ts"]).toMatchObject({ status: "deleted", hunks: [{ lines: ["-secret()"] }] });
    expect(files["new.ts"]).toMatchObject({ status: "renamed", oldPath: "old.ts", notes: ['renamed from "old.ts"'] });
    const list = Object.values(files);
    const shown = Array.from({ length: 110 }, (_, line) => line).filter((line) => showsLine(list, "a.ts", line));
    expect(shown).toEqual([1, 2, 3, 4, 5, 27, 28, 29, 30, 31, 32, 33]);
    expect(lineText(list, "a.ts", 30)).toBe("thirty");
    expect([showsLine(list, "gone.ts", 0), showsLine(list, "elsewhere.ts", 1)]).toEqual([false, false]);
  });

  test("odd names keep their own text, whether or not git calls it binary", async () => {
    const names = [
      "café ü.txt",
      'a"b',
      "a\nb",
      "a\tb\\",
      "--output=x",
      ":(exclude)*",
      "*",
      "a b/c b/d",
      "x\ndiff --git a/y b/y",
    ];
    for (const end of ["", "\0"]) {
      const files = await filesOf({}, Object.fromEntries(names.map((name, at) => [name, `file ${at}${end}\n`])));
      expect(names.map((name) => linesOf(files[name]))).toEqual(names.map((_, at) => [`+file ${at}${end && "␀"}`]));
    }
  });

  test("names that are not UTF-8 stay apart, and one that git cannot be asked about is unreadable", async () => {
    const origin = createOrigin();
    const base = origin.commit([], {});
    const head = origin.commit(base, { '"\\350"': "one\n", '"\\351"': "two\n", '"\\352"': "three\0\n" });
    const { files } = await origin.change(base, head);
    expect(files.map(linesOf)).toEqual([["+one"], ["+two"], []]);
    expect(files[2].treatment).toBe("unreadable");
  });

  test("text that looks like a diff is only text", async () => {
    const text = "diff --git a/x b/x\n@@ -1 +1 @@\nBinary files a and b differ\n-- a/x";
    const files = await filesOf({ a: text }, { a: null, b: "b\n" });
    expect(linesOf(files.a)).toEqual([...text.split("\n").map((line) => `-${line}`), "\\ No newline at end of file"]);
  });

  test("a deleted PNG and an added WebP are named with their size, beside a line with byte 0xE9", async () => {
    const webp = Buffer.concat([Buffer.from("RIFF\0\0\0\0WEBPVP8 "), randomBytes(12_400)]);
    const pdf = Buffer.from(`%PDF-1.7\n%\xE2\xE3\n${"metadata\n".repeat(1_000)}\0`, "latin1");
    const files = await filesOf(
      { "logo.png": PNG, "model.custom": randomBytes(3_000).fill(0, 0, 4) },
      {
        "logo.png": null,
        "logo.webp": webp,
        "a.pdf": pdf,
        "model.custom": PNG,
        "a.txt": Buffer.from("caf\xE9\n", "latin1"),
      },
    );
    expect(files["logo.png"]).toMatchObject({ treatment: "binary", status: "deleted", notes: ["binary file, 2.0 kB"] });
    expect(files["logo.webp"]).toMatchObject({ treatment: "binary", notes: ["binary file, 12.4 kB"] });
    expect(files["model.custom"]).toMatchObject({ treatment: "binary", notes: ["binary file, 2.0 kB (was 3.0 kB)"] });
    expect(files["a.pdf"]).toMatchObject({ treatment: "binary", hunks: [] });
    expect(files["a.txt"]).toMatchObject({
      hunks: [{ lines: ["+caf\uFFFD"] }],
      notes: [expect.stringMatching(/not UTF-8/)],
    });
  });

  test("modes, symlinks, submodules, types and line endings are told in words", async () => {
    const submodule = (digit) => ({ mode: "160000", content: digit.repeat(40) });
    const files = await filesOf(
      { crlf: "a\n", link: link("a"), run: "go\n", sub: submodule("1"), type: "was text\n", z: "1\n" },
      {
        ".gitmodules": '[submodule "sub"]\npath = sub\nignore = all\n',
        crlf: "a\r\n",
        link: link("../../secrets"),
        run: { mode: "100755", content: "go\n" },
        sub: submodule("2"),
        type: link("elsewhere"),
        z: "2\n",
      },
    );
    expect(["link", "run", "sub", "type", "crlf"].flatMap((name) => files[name].notes)).toEqual([
      'was a symlink to "a", now a symlink to "../../secrets"',
      "was a regular file (mode 100644), now an executable file (mode 100755)",
      `was a submodule at commit ${"1".repeat(40)}, now a submodule at commit ${"2".repeat(40)}`,
      'was a regular file (mode 100644), now a symlink to "elsewhere"',
      "added lines end in CRLF, and removed lines do not",
    ]);
    expect([files.type, files.crlf, files.z].map(linesOf)).toEqual([["-was text"], ["-a", "+a\r"], ["-1", "+2"]]);
  });

  test("120 files and a line of 140,000 characters all arrive", async () => {
    const files = await filesOf({}, { ...many(120), "app.min.js": `${"é".repeat(140_000)}\n` });
    expect(Object.values(files).filter((file) => file.added === 1)).toHaveLength(121);
    expect(linesOf(files["app.min.js"])).toEqual([`+${"é".repeat(140_000)}`]);
  });
});

describe("summaries", () => {
  const base = {
    ".gitattributes": "dist/** linguist-generated\n",
    "yarn.lock": "1\n",
    "dist/a.js": "1\n",
    "docs/a": "1\n",
  };
  const bump = { "yarn.lock": "2\n", "dist/a.js": "2\n", "docs/a": "2\n" };

  test("lock, generated and ignored files are summarised beside other text", async () => {
    const files = await filesOf(base, { ...bump, "src/logs/writer.ts": "code\n" }, ["docs/**"]);
    expect(treatments(files)).toEqual({
      "yarn.lock": "lock",
      "dist/a.js": "generated",
      "docs/a": "ignored",
      "src/logs/writer.ts": "text",
    });
    expect(files["yarn.lock"]).toMatchObject({ added: 1, removed: 1, hunks: [] });
  });

  test.for([{}, { "a.png": PNG, empty: "", link: link("a") }])(
    "and are shown when no other text changed",
    async (more) => {
      const files = await filesOf(base, { ...bump, ...more }, ["docs/**"]);
      for (const name of Object.keys(bump)) expect(linesOf(files[name])).toEqual(["-1", "+2"]);
    },
  );

  test("marks are the base tip's, read as git reads them", async () => {
    const origin = createOrigin();
    const start = origin.commit([], { ".gitattributes": "*.ts linguist-generated\n" });
    const tip = origin.commit(start, {
      ".gitattributes": "[attr]made linguist-generated=true\n*.pb.go made\nbuild/ linguist-generated\n",
      "own/.gitattributes": "*.pb.go linguist-generated=false\n",
    });
    const head = origin.commit(start, { "a.ts": "1\n", "api/a.pb.go": "2\n", "own/b.pb.go": "3\n", "build/c": "4\n" });
    const { files } = await origin.change(tip, head);
    expect(files.filter((file) => file.treatment !== "text").map((file) => file.path)).toEqual(["api/a.pb.go"]);
  });
});

describe("nothing in the pull request hides a file", () => {
  const decoy = { "README.md": "A harmless line\n" };

  test("its own attributes do not", async () => {
    const attributes = "a.ts -diff\nb.ts binary\nc.ts linguist-generated\n";
    const files = await filesOf({}, { ".gitattributes": attributes, "a.ts": "a\n", "b.ts": "b\n", "c.ts": "c\n" });
    expect(["a.ts", "b.ts", "c.ts"].map((name) => linesOf(files[name]))).toEqual([["+a"], ["+b"], ["+c"]]);
  });

  test("a NUL byte, a picture's name or a picture's bytes do not", async () => {
    const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
    const files = await filesOf(
      { "a.js": numbered(20), "a.ps1": utf16("before") },
      {
        "a.js": numbered(20, { 9: "evil() //\0" }),
        "b.png": "evil() // \0 and more\n",
        "c.js": PNG,
        "a.ps1": utf16("after"),
      },
    );
    expect(treatments(files)).toEqual({ "a.js": "text", "b.png": "text", "c.js": "unreadable", "a.ps1": "unreadable" });
    expect(files["a.js"]).toMatchObject({ added: 1, removed: 1, notes: ["␀ stands for a NUL byte"] });
    expect(linesOf(files["b.png"])).toEqual(["+evil() // ␀ and more"]);
  });

  test("a new file with a lock's name, or a lock made executable or a symlink, does not", async () => {
    const files = await filesOf(
      { "go.sum": "1\n", "uv.lock": "3\n", "a.lock": "4\n" },
      {
        ...decoy,
        "src/yarn.lock": "evil()\n",
        "a.lock": "5\n",
        "go.sum": { mode: "100755", content: "2\n" },
        "uv.lock": link("a"),
      },
    );
    expect(new Set(Object.values(treatments(files)))).toEqual(new Set(["text"]));
  });

  test.for([
    ["src/a.ts", "yarn.lock"],
    ["src/a.ts", "dist/a.js"],
    ["src/a.ts", "docs/a.ts"],
    ["src/a.ts", "a.png"],
    ["a/yarn.lock", "b/yarn.lock"],
  ])("a rename from %s to %s does not", async ([from, to]) => {
    const before = { ".gitattributes": "dist/** linguist-generated\n", [from]: numbered(30) };
    const files = await filesOf(before, { ...decoy, [from]: null, [to]: numbered(30, { 9: "evil()" }) }, ["docs/**"]);
    expect(files[to].oldPath).toBe(from);
    expect(linesOf(files[to])).toContain("+evil()");
  });

  test("a file that leaves a summarised or binary name is read whole, or is unreadable", async () => {
    const files = await filesOf(
      { "yarn.lock": "evil()\n", "a.png": PNG },
      { ...decoy, "yarn.lock": null, "index.js": "evil()\n", "a.png": null, "run.sh": PNG },
    );
    expect(linesOf(files["index.js"])).toContain("+evil()");
    expect(files["run.sh"].treatment).toBe("unreadable");
  });
});

describe("limits", () => {
  const tooMuch = `${"x".repeat(1_023)}\n`.repeat(MOST_TEXT_BYTES / 1_024);

  test("3,000 files are read and 3,001 are refused", async () => {
    expect((await resultOf({}, many(MOST_FILES))).change.files).toHaveLength(MOST_FILES);
    expect(await resultOf({}, many(MOST_FILES + 1))).toEqual({
      is: "too-large",
      why: "the change has more than 3,000 files",
    });
  });

  test("only text to review counts towards 4 MB", async () => {
    const refusal = { is: "too-large", why: "the change has more than 4 MB of text to review" };
    expect(await resultOf({}, { a: tooMuch })).toEqual(refusal);
    expect(await resultOf({}, { a: `\0${tooMuch}` })).toEqual(refusal);
    expect(await resultOf({ "yarn.lock": "" }, { "yarn.lock": tooMuch })).toEqual(refusal);
    expect((await resultOf({ "yarn.lock": "" }, { "yarn.lock": tooMuch, a: "code\n" })).is).toBe("change");
  });

  test("text too large to compare never passes for binary", async () => {
    const huge = "x".repeat(MOST_FILE_BYTES);
    const files = await filesOf({ a: `${huge}1` }, { a: `${huge}2` });
    expect(files.a).toMatchObject({ treatment: "unreadable", notes: ["text too large to compare, 16.8 MB"] });
  });
});
