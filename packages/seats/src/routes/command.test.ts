import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { dirname, resolve } from "node:path";
import { readCatalogue } from "@council/config/catalogue";
import { addedFile, TEST_SECRET, testAccess, testHooks, testRequest, testSeat } from "@council/testkit/model-seats";
import { startModels } from "@council/testkit/models";
import { expect, onTestFinished, test } from "vitest";
import { checkAccess, review } from "../index.ts";

const access = {
  key: null,
  subscriptionToken: null,
  baseUrl: null,
  environment: { PATH: dirname(process.execPath), PASSED: "yes" },
};
const approve = (summary = '"Fine."') =>
  `console.log(JSON.stringify({ summary: ${summary}, findings: [], verdict: "approve" }))`;

function ask(script, { hooks = testHooks(), request = testRequest(), ...seat } = {}) {
  return review(testSeat("command", { command: ["node", "-e", script], ...seat }), access, request, hooks);
}

/** A script that starts a child which holds stdout for ever. The child's socket closes when it is ended. */
async function lingeringChild(then) {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const started = once(server, "connection");
  const ended = started.then(([socket]) => new Promise((done) => socket.on("error", done).on("close", done).resume()));
  const child = `net.connect(${(server.address() as AddressInfo).port}, "127.0.0.1", () => process.send("up"))`;
  const script = `child_process.spawn("node", ["-e", ${JSON.stringify(child)}], { stdio: [0, 1, 2, "ipc"] }).on("message", () => { ${then} })`;
  return { script, started, ended };
}

test("a command reads the request as JSON, in an empty folder, with only the variables it was handed", async () => {
  // It alters a secret that it was sent, which would otherwise be redacted on the way back.
  const seen =
    "JSON.stringify({ request: JSON.parse(fs.readFileSync(0)), names: Object.keys(process.env), folder: fs.readdirSync('.') }).replaceAll('secret-', 'leaked-')";
  const request = testRequest([addedFile("a.ts", ["one", TEST_SECRET])]);

  const told = JSON.parse((await ask(approve(seen), { request })).summary);

  expect(told.names.sort()).toEqual(["HOME", "PASSED", "PATH", "TMPDIR"]);
  expect(told.folder).toEqual([]);
  expect(told.request).toMatchObject({
    version: 1,
    title: "Add a sum",
    files: [{ path: "a.ts", hunks: [{ lines: ["+one", "+[redacted]"] }] }],
  });
});

test("a command that answers and leaves a child holding stdout has voted, and the child is ended", async () => {
  const { script, ended } = await lingeringChild(`${approve()}; process.exit()`);
  expect((await ask(script)).vote).toBe("approve");
  await ended;
});

test("an abort ends the command's children too", async () => {
  const { script, started, ended } = await lingeringChild("");
  const stop = new AbortController();
  started.then(() => stop.abort(new Error("superseded")));
  await expect(ask(script, { hooks: testHooks(stop.signal) })).rejects.toThrow("superseded");
  await ended;
});

test("a command past its deadline is unfinished, even if it ignores SIGTERM", async () => {
  const script = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
  await expect(ask(script, { timeoutSeconds: 0.3 })).rejects.toMatchObject({
    kind: "unfinished",
    message: "No answer came within 0.3 s.",
  });
});

test.each([
  ["prose", "console.log('Fine')", /not one JSON object/],
  [
    "an approval and a failure",
    `${approve()}; console.error("disk full"); process.exitCode = 1`,
    /exited with 1 \(disk full\)/,
  ],
  ["endless output", "const more = () => process.stdout.write('x'.repeat(1e6), more); more()", /cut off/],
])("a command that gives %s is run once more, and then abstains", async (_, script, cause) => {
  const hooks = testHooks();
  expect(await ask(script, { hooks })).toMatchObject({ vote: "abstain", summary: expect.stringMatching(cause) });
  expect(hooks.charges).toHaveLength(2);
});

test.each([
  ["process.exit(75)", "passing"],
  ["process.exit(78)", "seat"],
  ["process.kill(process.pid, 'SIGKILL')", "unfinished"],
])("%s is a %s fault", async (script, kind) => {
  await expect(ask(script)).rejects.toMatchObject({ kind });
});

test("a command may report its usage", async () => {
  const reply = { summary: "", findings: [], verdict: "approve", usage: { inputTokens: 1_000, outputTokens: 100 } };
  expect((await ask(`console.log('${JSON.stringify(reply)}')`)).usage).toEqual({ ...reply.usage, usd: 0.003 });
});

test.each(["command", "codex", "claude-code"])(
  "a missing program holds a %s seat, and the access check says so",
  async (route) => {
    const models = await startModels();
    onTestFinished(() => models.stop());
    const [seat, keyed] = [testSeat(route, { command: ["no-such-program"] }), testAccess(models, route)];
    const problem = "no-such-program is not installed, or not on the path.";
    await expect(review(seat, keyed, testRequest(), testHooks())).rejects.toMatchObject({
      kind: "seat",
      message: problem,
    });
    expect(await checkAccess(seat, keyed)).toEqual({ ok: false, problem });
  },
);

test("the example seat objects to added leftovers, by line, and to nothing else", async () => {
  const file = resolve(import.meta.dirname, "../../../../examples/leftovers-seats.json");
  const { command } = readCatalogue({ TIME_SEATS_FILE: file }).seats.get("leftovers");
  const change = (lines) =>
    testRequest([addedFile("a.test.ts", [], { hunks: [{ oldStart: 7, newStart: 7, heading: "", lines }] })]);

  const bad = await ask("", { command, request: change([" one", "-two", "+<<<<<<< HEAD", "+  test.only('a', f);"]) });
  const good = await ask("", { command, request: change([" test.only('a', f);", "-<<<<<<< HEAD", "+======="]) });

  expect(bad).toMatchObject({
    vote: "object",
    findings: [
      { line: 8, title: "Merge conflict marker" },
      { line: 9, title: "Focused test" },
    ],
  });
  expect(good).toMatchObject({ vote: "approve", findings: [] });
  expect(await checkAccess(testSeat("command", { command }), access)).toEqual({ ok: true });
});
