import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { useStores } from "./fixtures/store.ts";
import { awaitTurn } from "./pacing.ts";
import { HOUR_MS } from "./table.ts";

describeWith(["redis"], "pacing", () => {
  const stores = useStores();
  const never = new AbortController().signal;

  test("a window holds so many requests across workers, and those that wait can be cancelled", async () => {
    const cancelled = AbortSignal.abort();

    const turns = Array.from({ length: 8 }, (_, index) => awaitTurn(stores[index % 2], "kimi", 3, cancelled, HOUR_MS));

    const outcomes = (await Promise.allSettled(turns)).map(({ reason }) => reason?.name ?? "turn");
    expect(outcomes.toSorted()).toEqual([...Array(5).fill("AbortError"), ...Array(3).fill("turn")]);
  });

  test("one seat's full window does not hold up another", async () => {
    await awaitTurn(stores[0], "kimi", 1, never, HOUR_MS);

    await expect(awaitTurn(stores[0], "opus", 1, AbortSignal.abort(), HOUR_MS)).resolves.toBeUndefined();
  });

  test("every request that waits gets its turn in a later window", async () => {
    const turns = Array.from({ length: 3 }, () => awaitTurn(stores[0], "kimi", 1, never, 50));

    expect(await Promise.all(turns)).toHaveLength(3);
  });
});
