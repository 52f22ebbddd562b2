import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { useStores } from "./fixtures/store.ts";
import { openCounters } from "./statistics.ts";

describeWith(["redis"], "statistics", () => {
  const stores = useStores();
  const onEachWorker = (count) => Promise.all(stores.map((store) => count(openCounters(store))));
  const read = () => openCounters(stores[0]).read();

  test("usage adds up exactly, and only answers that called a model are timed", async () => {
    await onEachWorker((counters) => counters.usage("opus", { inputTokens: 100, outputTokens: 7, usd: 0.15 }));
    const counters = openCounters(stores[0]);
    await counters.answer("opus", "approve", 2);
    await counters.answer("opus", "object", 700.5);
    await counters.answer("opus", "approve", null);

    expect((await read()).seats.get("opus")).toEqual({
      answers: { approve: 2, object: 1, abstain: 0 },
      timed: { count: 2, seconds: 702.5, atMost: [0, 1, 1, 1, 1, 1, 1, 1, 1, 1] },
      inputTokens: 200,
      outputTokens: 14,
      usd: 0.3,
    });
  });

  test("a job that runs twice counts a revision's outcome and round once", async () => {
    await onEachWorker((counters) => counters.outcome("a", "split"));
    await onEachWorker((counters) => counters.outcome("a", "merged"));
    await onEachWorker((counters) => counters.outcome("b", "merged"));
    await onEachWorker((counters) => counters.round("a", true));
    await onEachWorker((counters) => counters.round("b", false));

    expect(await read()).toMatchObject({ outcomes: { merged: 2, split: 1, objected: 0 }, rounds: { all: 2, tied: 1 } });
  });

  test("a tie-break's vote adds its own pairs, and does not count the standing seats' again", async () => {
    const standing = [
      { seat: "opus", vote: "object" },
      { seat: "haiku", vote: "approve" },
    ];
    await onEachWorker((counters) => counters.agreement("a", standing));
    await onEachWorker((counters) => counters.agreement("a", [...standing, { seat: "kimi", vote: "approve" }]));

    expect((await read()).pairs).toEqual([
      { seats: ["haiku", "kimi"], agreed: 1, all: 1 },
      { seats: ["haiku", "opus"], agreed: 0, all: 1 },
      { seats: ["kimi", "opus"], agreed: 0, all: 1 },
    ]);
  });
});
