import { once } from "node:events";
import { TEST_SECRET, testAccess, testHooks, testRequest, testSeat } from "@council/testkit/model-seats";
import { type Models, startModels } from "@council/testkit/models";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { checkAccess, review } from "../index.ts";
import { MOST_TOOL_STEPS } from "../limits.ts";

let models: Models;
beforeEach(async () => {
  models = await startModels();
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await models.stop();
});

function inTurn(...outcomes) {
  models.script(() => outcomes[Math.min(models.calls.length, outcomes.length) - 1]);
}

function ask(route, hooks = testHooks(), fields = {}) {
  return review(testSeat(route, fields), testAccess(models, route), testRequest(), hooks);
}

describe.each(["anthropic", "venice", "openai"])("the %s route", (route) => {
  test.each(["approve", "object"])("a reply to %s is that vote, priced from the reported usage", async (vote) => {
    inTurn(vote);
    const hooks = testHooks();

    const answer = await ask(route, hooks);

    expect(answer.vote).toBe(vote);
    expect(answer.usage.inputTokens).toBeGreaterThan(400);
    expect(answer.usage.usd).toBeCloseTo((answer.usage.inputTokens * 2 + answer.usage.outputTokens * 10) / 1e6, 9);
    expect(hooks.charges).toEqual([{ estimate: expect.any(Number), usage: answer.usage }]);
    expect(hooks.charges[0].estimate).toBeGreaterThan((answer.usage.inputTokens * 2 + 8_000 * 10) / 1e6);
  });

  test.each([{ text: "Looks good to me." }, { text: '{"verdict":"approve"}' }, "cut-off"])(
    "%j is asked once more, and then the seat abstains",
    async (outcome) => {
      inTurn(outcome);
      expect(await ask(route)).toMatchObject({ vote: "abstain", summary: expect.stringContaining("asked twice") });
      expect(models.calls).toHaveLength(2);
    },
  );

  test("a good second reply counts, and both calls are paid for", async () => {
    inTurn({ text: "Hmm." }, "object");
    const hooks = testHooks();

    const answer = await ask(route, hooks);

    expect(answer.vote).toBe("object");
    expect(models.calls[1].prompt).toContain("could not be used");
    expect(answer.usage.usd).toBeCloseTo(hooks.charges[0].usage.usd + hooks.charges[1].usage.usd, 9);
  });

  test.each([
    ["refusal", /refused/],
    [{ status: 413 }, /too large/],
    [{ status: 400, body: { error: { message: "prompt is too long: 300000 tokens" } } }, /too large/],
    [{ status: 400, body: { error: { message: "unknown parameter" } } }, /rejected the request.*unknown parameter/],
  ])("%j is an abstention at once", async (outcome, cause) => {
    inTurn(outcome);
    expect(await ask(route)).toMatchObject({ vote: "abstain", summary: expect.stringMatching(cause) });
    expect(models.calls).toHaveLength(1);
  });

  test.each([
    [{ status: 500 }, "passing", null],
    [{ status: 529, headers: { "retry-after": "7" } }, "passing", 7_000],
    [{ status: 429, headers: { "retry-after": "120" } }, "seat", 120_000],
    [{ status: 401 }, "seat", null],
    [{ status: 404 }, "seat", null],
    [{ status: 307, headers: { location: "/elsewhere/messages" } }, "seat", null],
    [{ status: 402, body: { error: "Insufficient USD or Diem balance" } }, "seat", null],
    [{ status: 400, body: { error: { message: "Your credit balance is too low" } } }, "seat", null],
  ])("%j is a %s fault, tried once and not paid for", async (outcome, kind, retryInMs) => {
    inTurn(outcome);
    const hooks = testHooks();

    await expect(ask(route, hooks)).rejects.toMatchObject({ name: "SeatFault", kind, retryInMs });

    expect(models.calls).toHaveLength(1);
    expect(hooks.charges[0].usage.usd).toBe(0);
  });

  test("no connection is a passing fault that costs nothing", async () => {
    await models.stop();
    const hooks = testHooks();
    await expect(ask(route, hooks)).rejects.toMatchObject({ kind: "passing" });
    expect(hooks.charges[0].usage.usd).toBe(0);
  });

  test.each(["drop", { status: 200, headers: { "content-type": "text/event-stream" }, body: ": ping\n\n" }])(
    "%j is unfinished, and its estimate stands",
    async (outcome) => {
      inTurn(outcome);
      const hooks = testHooks();
      await expect(ask(route, hooks)).rejects.toMatchObject({ kind: "unfinished" });
      expect(hooks.charges[0].usage).toBeNull();
    },
  );

  test("a call past its deadline is unfinished", async () => {
    models.script(() => new Promise(() => {}));
    await expect(ask(route, testHooks(), { timeoutSeconds: 0.2 })).rejects.toMatchObject({ kind: "unfinished" });
  });

  test("an abort hangs up, and rejects with its reason", async () => {
    const stop = new AbortController();
    let hungUp: unknown;
    models.script(async ({ signal }) => {
      hungUp = once(signal, "abort");
      stop.abort(new Error("superseded"));
      await hungUp;
      return "approve";
    });

    await expect(ask(route, testHooks(stop.signal))).rejects.toThrow("superseded");
    await hungUp;
  });

  test("a seat looks around, and gets what it finds as data", async () => {
    inTurn(
      { tool: "search", input: { text: "sum(" } },
      { tool: "read_file", input: { path: "src/caller.ts" } },
      "approve",
    );

    expect((await ask(route)).vote).toBe("approve");

    expect(models.calls[1].prompt).toMatch(/<data (\w+)>\nsrc\/caller.ts:2:sum\(1, 2\).*\n<\/data \1>/);
    expect(models.calls[2].prompt).toContain("1\timport { sum }");
  });

  test("a seat that never stops looking is stopped, and abstains", async () => {
    inTurn({ tool: "list", input: { path: "" } });

    expect((await ask(route)).vote).toBe("abstain");

    expect(models.calls).toHaveLength(MOST_TOOL_STEPS + 2);
    expect(JSON.stringify(models.calls.at(-1).body.tool_choice)).toContain("none");
  });

  test("a rate limit in the middle of looking around does not buy the first steps again", async () => {
    inTurn({ tool: "list", input: { path: "" } }, { status: 429 }, "approve");
    const hooks = testHooks();

    await expect(ask(route, hooks)).rejects.toMatchObject({ kind: "seat" });
    expect((await ask(route, hooks)).vote).toBe("approve");

    expect(models.calls[2].body).toEqual(models.calls[1].body);
  });

  test("a seat without tools is offered none, and is held to the schema", async () => {
    await ask(route, testHooks(), { tools: false });
    const { tools, response_format, output_config } = models.calls[0].body;
    expect(tools).toBeUndefined();
    expect((response_format ?? output_config.format).type).toBe("json_schema");
  });

  test("the SDK takes nothing from the process's environment", async () => {
    for (const name of [
      "ANTHROPIC_AUTH_TOKEN",
      "ANTHROPIC_API_KEY",
      "OPENAI_API_KEY",
      "OPENAI_ADMIN_KEY",
      "OPENAI_ORG_ID",
      "OPENAI_PROJECT_ID",
    ]) {
      vi.stubEnv(name, "ambient");
    }
    for (const vendor of ["ANTHROPIC", "OPENAI"]) {
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, "x-extra: ambient");
      vi.stubEnv(`${vendor}_BASE_URL`, `${models.url}/ambient`);
    }

    await ask(route);

    expect(JSON.stringify(models.calls[0].headers)).not.toContain("ambient");
  });

  test("a vendor's error is redacted and cut short", async () => {
    inTurn({ status: 401, body: { error: { message: `Bad key ${TEST_SECRET} ${"x".repeat(5_000)}` } } });
    const { message } = await ask(route).catch((fault) => fault);
    expect(message).toContain("Bad key [redacted]");
    expect(message.length).toBeLessThan(500);
  });

  test("the access check tells a good key from a bad one, and calls no model", async () => {
    const [seat, access] = [testSeat(route), testAccess(models, route)];
    expect(await checkAccess(seat, access)).toEqual({ ok: true });
    expect(await checkAccess(seat, { ...access, key: "wrong" })).toEqual({
      ok: false,
      problem: expect.stringContaining("401"),
    });
    expect(models.calls).toEqual([]);
  });
});

test("Venice is told to leave out its own system prompt", async () => {
  await ask("venice");
  expect(models.calls[0].body.venice_parameters).toEqual({ include_venice_system_prompt: false });
});

test("a missing key holds the seat, and names the variable", async () => {
  const access = { ...testAccess(models, "anthropic"), key: null };
  await expect(review(testSeat("anthropic"), access, testRequest(), testHooks())).rejects.toMatchObject({
    kind: "seat",
    message: "ANTHROPIC_API_KEY is not set.",
  });
});

test("a chat stream's pieces are joined, and the reasoning goes back with the tool call", async () => {
  const deltas = [
    { reasoning_content: "Who " },
    {
      reasoning_content: "calls it?",
      tool_calls: [{ index: 0, id: "one", function: { name: "search", arguments: '{"te' } }],
    },
    { tool_calls: [{ index: 0, function: { arguments: 'xt":"only"}' } }] },
  ];
  const choices = [...deltas.map((delta) => ({ delta })), { finish_reason: "tool_calls" }];
  const body = choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");
  inTurn({ status: 200, headers: { "content-type": "text/event-stream" }, body }, "approve");
  const hooks = testHooks();

  await ask("venice", hooks);

  expect(models.calls[1].body.messages[2].reasoning_content).toBe("Who calls it?");
  expect(models.calls[1].prompt).toContain("the only caller");
  expect(hooks.charges[0].usage, "no usage was reported, so the estimate stands").toBeNull();
});

test("a gateway may answer in one piece", async () => {
  const message = { content: '{"summary":"Fine.","findings":[],"verdict":"approve"}' };
  inTurn({ status: 200, body: { choices: [{ message, finish_reason: "stop" }] } });
  expect((await ask("openai")).vote).toBe("approve");
});
