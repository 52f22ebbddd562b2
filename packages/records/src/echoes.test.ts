import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { expectEcho, isEcho } from "./echoes.ts";
import { useStores } from "./fixtures/store.ts";

const ECHO = { pull: { repo: "acme/shop", number: 1 }, senderId: 7, event: "review" };

describeWith(["redis"], "echoes", () => {
  const stores = useStores();

  test("each write excuses one delivery, whichever producer gets it", async () => {
    await Promise.all([expectEcho(stores[0], ECHO), expectEcho(stores[1], ECHO)]);

    const excused = await Promise.all([0, 1, 0, 1].map((producer) => isEcho(stores[producer], ECHO)));

    expect(excused.toSorted()).toEqual([false, false, true, true]);
  });

  test.for([{ senderId: 8 }, { event: "comment" }, { pull: { repo: "acme/shop", number: 2 } }])(
    "a delivery that differs in %j is news",
    async (difference) => {
      await expectEcho(stores[0], ECHO);

      expect([await isEcho(stores[0], { ...ECHO, ...difference }), await isEcho(stores[0], ECHO)]).toEqual([
        false,
        true,
      ]);
    },
  );

  test("a delivery that nobody expected leaves no debt", async () => {
    expect(await isEcho(stores[0], ECHO)).toBe(false);

    await expectEcho(stores[0], ECHO);

    expect(await isEcho(stores[0], ECHO)).toBe(true);
  });
});
