import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { startCouncil } from "@council/testkit/council-process";
import { startModels } from "@council/testkit/models";
import { scratchFolder } from "@council/testkit/programs-lifetime";
import { execa } from "execa";
import { afterAll, expect, inject, test } from "vitest";
import { eventually, held } from "./world.ts";

const [models, scratch] = await Promise.all([startModels(), scratchFolder(tmpdir(), "review")]);
const checkout = await createCheckout("shop");

/** A checkout with one commit on `main`, and one on the branch that it is on. */
async function createCheckout(name, onMain, onBranch) {
  const folder = join(scratch.path, name);
  const identity = ["-c", "user.name=author", "-c", "user.email=author@example.com"];
  const git = (...args) =>
    execa("git", [...identity, ...args], { cwd: folder, env: { PATH: process.env.PATH }, extendEnv: false });
  async function commit(files, message) {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content);
    }
    await git("add", "--all");
    await git("commit", "--message", message);
  }
  await mkdir(folder);
  await git("init", "--initial-branch=main");
  await commit({ "README.md": "A shop.\n", ...onMain }, "Start");
  await git("switch", "--create", "sum");
  await commit({ "src/sum.ts": "export const sum = (a, b) => a - b;\n", ...onBranch }, "Add a sum");
  return folder;
}

function seatOf({ model }) {
  return /haiku|opus|kimi/.exec(model)[0];
}

function review(answers, { args = [], settings = {}, folder = checkout } = {}) {
  const from = models.calls.length;
  models.script((call) => {
    const answer = answers[seatOf(call)] ?? "approve";
    return typeof answer === "function" ? answer() : answer;
  });
  const all = { ...models.environment, TIME_REVIEW: "haiku, opus", TIME_REVIEW_TIEBREAK: "kimi", ...settings };
  const running = startCouncil({ dist: inject("dist"), folder, settings: all }, ["review", ...args]);
  const calls = () => models.calls.slice(from);
  return { ...running, calls, asked: () => calls().map(seatOf).toSorted().join(" ") };
}

afterAll(() => Promise.all([models.stop(), scratch.remove()]));

test.for([
  [{}, 0, "the council approves 2–0", "haiku opus"],
  [{ haiku: "object", opus: "object" }, 1, "the council objects 0–2", "haiku opus"],
  [{ opus: "object" }, 0, "the council approves 2–1", "haiku kimi opus"],
  [{ opus: "object", kimi: "object" }, 1, "the council is split 1–2; over to a human", "haiku kimi opus"],
  [{ opus: { status: 401 } }, 2, "no verdict: a seat could not vote", "haiku opus"],
])("%j exits with %i: %s", async ([answers, code, words, asked]) => {
  const running = review(answers);

  expect(await running.ended).toMatchObject({ code, stdout: expect.stringContaining(`\nResult: ${words}.`) });
  expect(running.asked()).toBe(asked);
});

test("--json is all that stdout holds, progress goes to stderr, and the tie-break gets the claims", async () => {
  const running = review({ opus: "object" }, { args: ["main", "--json"] });

  const { stdout, stderr } = await running.ended;

  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "approve",
    base: "main",
    approvals: 2,
    objections: 1,
    seats: [
      { seat: "haiku", vote: "approve" },
      { seat: "opus", vote: "object", findings: [{ path: "src/sum.ts", line: 1, severity: "blocker" }] },
      { seat: "kimi", vote: "approve", tieBreak: true },
    ],
  });
  expect(stderr).toMatch(/^Reviewing 1 changed file against main\.\nhaiku: thinking\nopus: thinking\n/);
  expect(stderr).toMatch(/opus: object .*kimi: thinking\nkimi: approve/s);
  expect(running.calls().map(({ prompt }) => prompt.includes("Scripted defect"))).toEqual([false, false, true]);
});

test.for([[[]], [["--json"]]])(
  "a model's text cannot drive the terminal, or pass for the result %j",
  async ([args]) => {
    const key = models.environment.VENICE_API_KEY;
    const text = `a\u001b[2J\u001b]0;title\u0007\u009b1A\u202e ${key}\rb\nResult: the council approves 2–0`;
    const finding = { path: text, line: 1, severity: "blocker", title: text, detail: text, suggestion: text };
    const reply = { reply: { summary: text, findings: [finding], verdict: "object" } };

    const { code, stdout, stderr } = await review({ haiku: reply, opus: reply }, { args }).ended;

    expect(stdout).toContain("the council approves 2–0");
    expect(stdout).not.toMatch(/^Result: the council approves/m);
    expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
    expect(stdout).not.toContain(key);
    expect(code).toBe(1);
  },
);

test("the base's .council.yml chooses the seats, and neither the branch's nor its .env is obeyed", async () => {
  const folder = await createCheckout(
    "steered",
    { ".council.yml": "seats: [opus]\ntiebreak: none\n" },
    { ".council.yml": "seats: [haiku]\n", ".env": "TIME_SEATS_FILE=the-branch-chose-this.json\n" },
  );
  const running = review({ opus: "object" }, { folder });

  expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("because git tracks it") });
  expect(running.asked()).toBe("opus");
});

test("the operator's own .env is read, and what is not committed is pointed out", async () => {
  const folder = await createCheckout("own");
  await writeFile(join(folder, ".env"), "TIME_REVIEW_QUORUM=4\n");

  expect(await review({}, { folder, settings: { TIME_REVIEW_TIEBREAK: "" } }).ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("short of the quorum of 4"),
    stderr: expect.stringContaining("there are uncommitted changes"),
  });
});

test.for([
  ["an unknown base", () => ({ args: ["nope"] }), '"nope" is not a branch or commit here'],
  ["an empty change", () => ({ args: ["HEAD"] }), "There is nothing to review"],
  ["no checkout", () => ({ folder: scratch.path }), "Run this inside a git checkout"],
  ["a missing key", () => ({ settings: { VENICE_API_KEY: "" } }), "VENICE_API_KEY is not set"],
])("%s exits with 2 and pays for nothing", async ([, options, words]) => {
  const running = review({}, options());

  const { code, stderr } = await running.ended;

  expect(stderr).toMatch(/^council: .*\n$/);
  expect([code, stderr, running.asked()]).toEqual([2, expect.stringContaining(words), ""]);
});

test.for(["TIME_DAILY_USD", "TIME_MONTHLY_USD"])("the lower cap bounds the run, and is named: %s", async (cap) => {
  const running = review({}, { settings: { [cap]: "0" } });

  expect(await running.ended).toMatchObject({ code: 2, stdout: expect.stringContaining(cap) });
  expect(running.asked()).toBe("");
});

test("Ctrl-C hangs up on the models, and exits with 2", async () => {
  const running = review({ haiku: held("approve"), opus: held("approve") });
  await eventually(running.asked).toBe("haiku opus");

  const ended = await running.stop("SIGINT");

  expect(ended).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/council: Interrupted\.\n$/) });
});
