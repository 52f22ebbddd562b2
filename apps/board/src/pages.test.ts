import { askSeat, DAY_MS, HOUR_MS, openCounters, openLedger, seatKey } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { announce, putHistory, putPulls, samplePull, seatCouncil } from "./fixtures/sample.ts";
import { failJob, signedIn, startBoard, suiteRedis } from "./fixtures/service.ts";

const CAPS = { dailyUsd: 10, monthlyUsd: 200 };
const PULL = { repo: "acme/api", number: 4 };

async function words(board, url) {
  const { body } = await signedIn(board, url);
  return body.replace(/<i .*?<\/i>|<[^>]*>/g, " ").replace(/\s+/g, " ");
}

async function listed(board, url) {
  return [...(await words(board, url)).matchAll(/acme\/\w+#(\d+)/g)].map(([, number]) => Number(number));
}

describeWith(["redis"], "the board", () => {
  const redis = suiteRedis();

  async function seated() {
    const board = await startBoard(redis().url);
    await seatCouncil(board.backend);
    return board;
  }

  test("when empty, it says what comes next", async () => {
    const board = await startBoard(redis().url);
    expect(await words(board, "/board")).toContain("The council has not sat yet");
    expect(await words(board, "/board/seats")).toContain("No seat has been heard from");
    await seatCouncil(board.backend);
    expect(await words(board, "/board")).toContain("No repository has been swept yet");
    await board.records.repos.put("acme/api", { at: Date.now(), error: null });
    expect(await words(board, "/board")).toContain("Open one, and haiku and terra will review it.");
    await putPulls(board.backend, [samplePull(2)]);
    expect(await words(board, "/board")).toContain("Nothing needs you.");
  });

  test("what needs a person comes first, longest wait on top, with votes, verdict and reason", async () => {
    const board = await seated();
    const pulls = [samplePull(5), samplePull(2), samplePull(0), samplePull(1), samplePull(3, { state: "error" })];
    await putPulls(board.backend, pulls);

    expect(await listed(board, "/board")).toEqual([102, 101, 104, 103, 106]);
    const text = await words(board, "/board");
    expect(text).toContain("(3) Needs you");
    expect(text).toContain(
      "approve object object Handed over object 1–2 the council is split 1–2; over to a human 2 h",
    );
    expect(text).toContain("approve asked not asked Reviewing 1–0 so far waiting for terra");
  });

  test("paused seats and queues, missed workers, failing sweeps and failed jobs need a person too", async () => {
    const board = await seated();
    await failJob(board.backend, "verdict", "acme/api#4", "the forge answered 502");
    await board.backend.bullQueue("sweep").pause();
    await board.records.pauses.put("kimi", { message: "no credit", until: Date.now() + HOUR_MS, byVendor: false });
    await board.records.repos.put("acme/old", { at: Date.now(), error: "not found" });
    for (const seat of ["terra", "retired"]) await announce(board.backend, seat, Date.now() - HOUR_MS);
    await askSeat(board.backend, "terra", PULL, "fair");

    const text = await words(board, "/board");

    expect(text).toContain("(5) Needs you");
    expect(text).toContain("The sweep queue is paused");
    expect(text).toContain("terra has no worker its worker has not been heard from for 1 h");
    expect(text).toContain("kimi is paused no credit");
    expect(text).toContain("acme/old cannot be swept not found");
    expect(text).toMatch(/1 failed job in verdict acme\/api#4, .* ago: the forge answered 502/);
  });

  test("only http and https addresses become links", async () => {
    const board = await seated();
    const urls = [
      "javascript:alert(1)",
      " JaVa\nScript:alert(1)",
      "data:text/html,a",
      "//a.example",
      "http://a.example/1",
    ];
    await putPulls(
      board.backend,
      urls.map((url, index) => samplePull(6, { url, number: index })),
    );
    const links = [...(await signedIn(board, "/board")).body.matchAll(/href="([^"]*)"/g)].map(([, link]) => link);
    expect(links.filter((link) => !link.startsWith("/board"))).toEqual(["http://a.example/1"]);
  });

  test("every pull request is on exactly one page, and can be found", async () => {
    const board = await seated();
    await putPulls(
      board.backend,
      Array.from({ length: 520 }, (_, index) => samplePull(index)),
    );

    const [first, second] = [await listed(board, "/board"), await listed(board, "/board?page=2")];

    expect([first.length, second.length, new Set([...first, ...second]).size]).toEqual([500, 20, 520]);
    expect(await listed(board, "/board?page=99")).toEqual(second);
    expect(await listed(board, "/board?page=-1&state=none&q=a&q=b")).toEqual(first);
    expect(await listed(board, "/board?q=SPLIT+acme/api&state=needs-human")).toEqual([521, 311, 101]);
    expect(await words(board, "/board?q=nowhere")).toContain("No match");
  });

  test("a seat is paused while the budget cannot cover its next call, and no longer", async () => {
    const board = await seated();
    const trouble = { head: "a", base: "main", kind: "budget", message: "over budget", since: 1, needsUsd: 2 };
    await board.records.troubles.put(seatKey("haiku", PULL), { ...trouble, until: Date.now() + HOUR_MS });
    await board.records.troubles.put(seatKey("terra", PULL), { ...trouble, until: Date.now() - HOUR_MS });
    const settle = await openLedger(board.backend.store).charge("haiku", 9, CAPS);
    expect(await words(board, "/board/seats")).toMatch(/council-haiku Paused over budget .* council-terra Ready/);

    await settle({ usd: 1, inputTokens: 0, outputTokens: 0 });

    expect(await words(board, "/board/seats")).toContain("council-haiku Ready");
  });

  test("the seats page has latency, spend, ties and agreement", async () => {
    const board = await seated();
    await putHistory(board.backend);
    await openLedger(board.backend.store, () => Date.now() - 40 * DAY_MS).charge("forgotten", 5, CAPS);

    const text = await words(board, "/board/seats");

    expect(text).toContain("$1.20 of the $10.00 cap");
    expect(text).toContain("Tie rate 20% 6 of 30 revisions");
    expect(text).toContain("6.5 s mean 95% within 10 s 27 approve · 3 object");
    expect(text).toContain("daily cap $10.00");
    expect(text).toContain("haiku $21.20 kimi $12.60 terra $42.40");
    expect(text).toContain("haiku and terra 80% the same vote on 24 of 30 revisions");
    expect(text).not.toContain("forgotten");
  });

  test("/metrics reports what the workers counted", async () => {
    const board = await seated();
    const counters = openCounters(board.backend.store);
    for (const seconds of [3, 700]) await counters.answer("haiku", "approve", seconds);
    await counters.usage("haiku", { inputTokens: 900, outputTokens: 40, usd: 0.25 });
    await counters.answer('o"dd\\', "abstain", null);
    await counters.outcome("a", "split");
    await openLedger(board.backend.store).charge("haiku", 0.25, CAPS);
    await board.records.pauses.put("kimi", { message: "no credit", until: Date.now() + HOUR_MS, byVendor: false });
    await askSeat(board.backend, "terra", PULL, "fair");
    await putPulls(board.backend, [samplePull(0), samplePull(1)]);

    const { body, headers } = await signedIn(board, "/metrics");

    expect(headers["content-type"]).toContain("text/plain; version=0.0.4");
    expect(body.split("\n")).toEqual(
      expect.arrayContaining([
        'council_queue_jobs{queue="seat-terra",state="waiting"} 1',
        'council_review_duration_seconds_bucket{seat="haiku",le="2"} 0',
        'council_review_duration_seconds_bucket{seat="haiku",le="600"} 1',
        'council_review_duration_seconds_bucket{seat="haiku",le="+Inf"} 2',
        'council_review_duration_seconds_sum{seat="haiku"} 703',
        'council_votes_total{seat="haiku",vote="approve"} 2',
        'council_votes_total{seat="terra",vote="approve"} 0',
        'council_votes_total{seat="o\\"dd\\\\",vote="abstain"} 1',
        'council_outcomes_total{outcome="split"} 1',
        'council_tokens_total{seat="haiku",direction="input"} 900',
        'council_cost_usd_total{seat="haiku"} 0.25',
        'council_seat_paused{seat="kimi"} 1',
        'council_seat_up{seat="kimi"} 1',
        'council_open_pull_requests{state="needs-human"} 2',
        'council_spend_usd{period="day"} 0.25',
        'council_spend_cap_usd{period="month"} 200',
      ]),
    );
  });
});
