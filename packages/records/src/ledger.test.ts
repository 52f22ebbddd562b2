import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { useStores } from "./fixtures/store.ts";
import { OverBudget, openLedger } from "./ledger.ts";

const CAPS = { dailyUsd: 1, monthlyUsd: 1.5 };

describeWith(["redis"], "the ledger", () => {
  const stores = useStores();
  const at = (time, worker = 0) => openLedger(stores[worker], () => Date.parse(time));
  const noon = (worker) => at("2027-01-30T12:00:00Z", worker);
  const used = (usd) => ({ usd, inputTokens: 100, outputTokens: 10 });

  test("parallel charges from several workers and seats never pass the cap", async () => {
    const charges = Array.from({ length: 50 }, (_, index) => noon(index % 2).charge(`seat${index % 3}`, 0.03, CAPS));

    const refusals = (await Promise.allSettled(charges)).flatMap(({ reason }) => reason ?? []);

    expect(refusals).toEqual(Array(17).fill(expect.any(OverBudget)));
    expect(await noon().totals()).toEqual({ todayUsd: 0.99, monthUsd: 0.99 });
  });

  test("an estimate stands until the real usage replaces it", async () => {
    const correct = await noon().charge("opus", 0.6, CAPS);
    await expect(noon().charge("haiku", 0.5, CAPS)).rejects.toThrow("daily budget of $1 (TIME_DAILY_USD)");

    await correct(used(0.1));
    await noon().charge("haiku", 0.5, CAPS);

    expect(await noon().days()).toEqual([
      { day: "2027-01-30", seat: "haiku", usd: 0.5, inputTokens: 0, outputTokens: 0 },
      { day: "2027-01-30", seat: "opus", ...used(0.1) },
    ]);
  });

  test("the cap can be reached exactly, and not passed by a millionth of a dollar", async () => {
    for (const usd of [0.1, 0.2, 0.7]) await noon().charge("opus", usd, CAPS);

    expect([await noon().brokenBy(0, CAPS), await noon().brokenBy(0.000_001, CAPS)]).toEqual([null, "daily"]);
  });

  test("usage above the estimate is booked in full, and then only a free seat may go on", async () => {
    await (await noon().charge("opus", 0.5, CAPS))(used(1.2));

    await expect(noon().charge("opus", 0.01, CAPS)).rejects.toMatchObject({ needsUsd: 0.01 });
    await noon().charge("local", 0, CAPS);
    expect((await noon().totals()).todayUsd).toBe(1.2);
  });

  test("the day starts again at midnight UTC, and the month on the first", async () => {
    await at("2027-01-30T23:59:59Z").charge("opus", 1, CAPS);
    expect(await at("2027-01-30T23:59:59Z").brokenBy(0.5, CAPS)).toBe("daily");

    await at("2027-01-31T00:00:00Z").charge("opus", 0.5, CAPS);
    await expect(at("2027-01-31T23:59:59Z").charge("opus", 0.1, CAPS)).rejects.toThrow("TIME_MONTHLY_USD");

    await at("2027-02-01T00:00:00Z").charge("opus", 1, CAPS);
    expect(await at("2027-02-01T00:00:00Z").totals()).toEqual({ todayUsd: 1, monthUsd: 1 });
  });

  test("a call that ends after midnight is corrected on the day that it was charged", async () => {
    let now = Date.parse("2027-01-31T23:59:59Z");
    const ledger = openLedger(stores[0], () => now);
    const correct = await ledger.charge("opus", 0.9, CAPS);
    now += 2_000;

    await correct(used(0.2));

    expect(await ledger.totals()).toEqual({ todayUsd: 0, monthUsd: 0 });
    expect(await ledger.days()).toEqual([{ day: "2027-01-31", seat: "opus", ...used(0.2) }]);
  });
});
