import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createOrigin, environment, listen, uploadPack } from "./fixtures/origin.ts";
import { run } from "./git.ts";
import { GitError, openGitCache } from "./index.ts";

const TOKEN = "a-token-for-tests";

async function served(intercept = () => false) {
  const origin = createOrigin();
  const base = origin.commit([], { a: "1\n" });
  const head = origin.commit(base, { a: "2\n" });
  const requests = [];
  const url = await listen((request, response) => {
    requests.push(request.method);
    if (request.headers.authorization !== `token ${TOKEN}`) response.writeHead(401).end();
    else if (!intercept(request, response)) uploadPack(origin)(request, response);
  });
  const openCache = (more = {}) => openGitCache({ dir: origin.cacheDir, environment: { ...environment, ...more } });
  const open = (cache = openCache(), token = TOKEN) =>
    cache.repository("owner/name", async () => ({ url, authorization: `token ${token}` }));
  const clone = join(origin.cacheDir, "owner%2Fname.git");
  return { origin, base, head, requests, openCache, open, clone, request: { head, baseTip: base, ignored: [] } };
}

const pathsUnder = (dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, name));

function age(paths, days) {
  const then = new Date(Date.now() - days * 86_400_000);
  for (const path of paths) utimesSync(path, then, then);
}

test("callers at one time share one fetch and one diff, and commits at hand cost no call", async () => {
  const { origin, open, openCache, request, requests, base, head } = await served();
  const cache = openCache();

  const [one, two] = await Promise.all([
    open(cache).change(request),
    open(cache).change(request),
    open(cache).outline(head, base),
  ]);
  expect(one).toBe(two);
  expect(requests).toEqual(["GET", "POST"]);

  const [middle, last] = [origin.commit(head, { b: "1\n" }), origin.commit(head, { c: "1\n" })];
  await open().fetch([origin.commit([middle, last], {})]);
  requests.length = 0;
  await open().fetch([head, base, middle, last]);
  expect(requests).toEqual([]);
});

test("fetches batch, and a commit that the forge lacks fails only those who asked for it", async () => {
  const { origin, open, base, requests } = await served();
  const repository = open();
  const heads = Array.from({ length: 12 }, (_, at) => origin.commit(base, { a: `head ${at}\n` }));

  await Promise.all(heads.slice(2).map((head) => repository.fetch([head, base])));
  expect(requests.filter((method) => method === "GET").length).toBeLessThanOrEqual(2);

  const results = await Promise.allSettled(
    [heads[0], "1".repeat(40), heads[1]].map((head) => repository.fetch([head])),
  );
  expect(results.map((result) => result.status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
});

test("several processes can start one clone at once", async () => {
  const { open, request } = await served();
  const results = await Promise.all([open(), open(), open()].map((repository) => repository.change(request)));
  expect(results.map((result) => result.change.files.length)).toEqual([1, 1, 1]);
});

test("the token is in no argument, file or error, and the user's configuration is not read", async () => {
  let echo = false;
  const { origin, open, openCache, request, base } = await served(
    (request, response) =>
      echo && response.writeHead(500, { "content-type": "text/plain" }).end(request.headers.authorization),
  );
  const bin = join(origin.root, "bin");
  mkdirSync(bin);
  writeFileSync(
    join(bin, "git"),
    `#!/bin/sh\necho "$@" >> "${origin.root}/arguments"\nPATH="${environment.PATH}" exec git "$@"\n`,
    { mode: 0o755 },
  );
  writeFileSync(join(origin.root, ".gitconfig"), "not a configuration");
  // A colon would split the path, so the wrapper is found from the clone's own folder.
  const repository = open(openCache({ PATH: "../../bin", HOME: origin.root, GIT_DIR: "elsewhere" }));

  await repository.change(request);
  echo = true;
  await expect(repository.fetch([origin.commit(base, {})])).rejects.toThrow(/remote: token \[redacted\].*500/);

  expect(readFileSync(join(origin.root, "arguments"), "utf8")).toContain("fetch");
  const files = pathsUnder(origin.root).filter((path) => statSync(path).isFile());
  expect(files.filter((path) => readFileSync(path).includes(TOKEN))).toEqual([]);
});

test("a wrong token, a redirect and a thing that is no commit id are refused", async () => {
  let followed = false;
  const elsewhere = await listen((_, response) => {
    followed = true;
    response.end();
  });
  const { open, openCache, head } = await served((_, response) =>
    response.writeHead(302, { location: `${elsewhere}/info/refs?service=git-upload-pack` }).end(),
  );

  await expect(open(openCache(), "wrong").fetch([head])).rejects.toThrow("the forge refused the token");
  await expect(open().fetch([head])).rejects.toThrow(/302/);
  await expect(open().fetch(["--all"])).rejects.toThrow(GitError);
  expect(followed).toBe(false);
});

test("a git that hangs is ended at its deadline, with its helpers", async () => {
  const url = await listen(() => {});
  const hanging = run({ cwd: createOrigin().root, environment }, ["ls-remote", url], { deadlineMs: 200 });
  await expect(hanging).rejects.toThrow("git ls-remote did not finish within 0.2 s");
});

test("a commit without its files, and the locks of a killed git, neither break nor mislead", async () => {
  const { origin, open, request, base, head, clone } = await served();
  await open().fetch([base]);
  const input = `${origin.git("cat-file", "commit", head)}`;
  const written = execFileSync("git", ["hash-object", "-w", "-t", "commit", "--stdin"], {
    cwd: clone,
    env: environment,
    input,
  });
  expect(String(written).trim()).toBe(head);
  for (const name of ["config", "HEAD", "packed-refs", "shallow", "gc.pid", `refs/fetched/${head}`]) {
    writeFileSync(join(clone, `${name}.lock`), "");
  }

  expect((await open().change(request)).change.files[0].hunks[0].lines).toEqual(["-1", "+2"]);
});

test("a fetch that is cut off is tried afresh", async () => {
  let cut = true;
  const { open, request } = await served((request) => cut && request.method === "POST" && request.destroy());
  const repository = open();
  await expect(repository.change(request)).rejects.toThrow(GitError);
  cut = false;
  expect((await repository.change(request)).is).toBe("change");
});

test.for(
  ["", "^{tree}", ":a"].flatMap((part) => [
    [part, "lost"],
    [part, "emptied"],
  ]),
)("a clone whose object head%s was %s is made anew", async ([part, fault]) => {
  const { origin, open, request, head, clone } = await served();
  const expected = await open().change(request);
  const id = origin.git("rev-parse", head + part);
  const path = join(clone, "objects", id.slice(0, 2), id.slice(2));
  rmSync(path);
  if (fault === "emptied") writeFileSync(path, "");

  expect(await open().change(request)).toEqual(expected);
});

test("trimming drops old revisions and leftovers, keeps what is in use, and at last drops the clone", async () => {
  const { origin, open, openCache, request, requests, base, clone } = await served();
  const old = origin.commit(base, { big: randomBytes(1_000) });
  await open().fetch([old, request.head, base]);
  mkdirSync(join(origin.cacheDir, "tmp_killed"));
  age(pathsUnder(origin.cacheDir), 20);
  await open().fetch([request.head, base]);
  requests.length = 0;

  await openCache().trim();

  const objects = execFileSync("git", ["cat-file", "--batch-all-objects", "--batch-check"], {
    cwd: clone,
    env: environment,
  });
  expect(String(objects)).not.toContain(old);
  expect(readdirSync(origin.cacheDir)).toEqual(["owner%2Fname.git"]);
  expect((await open().change(request)).is).toBe("change");
  expect(requests).toEqual([]);

  age(pathsUnder(origin.cacheDir), 31);
  await openCache().trim();
  expect(existsSync(clone)).toBe(false);
  expect(await open().parents(old)).toEqual([base]);
});
