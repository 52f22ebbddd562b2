import { dirname } from "node:path";
import { describeWith } from "@council/testkit/availability";
import { installClis } from "@council/testkit/clis";
import { expect, test } from "vitest";
import { reviewsBy, untilMerged, useWorld } from "./world.ts";

describeWith(["gitea", "redis"], "the recommended council, with the real Codex CLI", () => {
  const world = useWorld("gitea", {
    seats: ["haiku", "terra", "kimi"],
    settings: { TIME_REVIEW: "claude:haiku, codex", TIME_REVIEW_TIEBREAK: "venice:kimi" },
    async before({ settings }) {
      settings.PATH = [await installClis(), dirname(process.execPath), "/usr/bin", "/bin"].join(":");
    },
  });

  test("each seat speaks its vendor's protocol, and the tie-break merges their tie", async () => {
    const pull = await world.openPull({ answers: { terra: "object" } });

    await untilMerged(pull);

    const protocols = ["haiku", "terra", "kimi"].map((seat) => pull.calls(seat).map(({ protocol }) => protocol));
    expect(protocols).toEqual([["messages"], ["responses"], ["chat"]]);
    expect(await reviewsBy(pull, world.seats.terra)).toMatchObject([{ state: "object" }]);
  });
});
