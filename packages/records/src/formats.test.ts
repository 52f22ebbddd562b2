import { hasMarker, readBeats, readRecords, readSeatMarker } from "@council/rules";
import { describeWith } from "@council/testkit/availability";
import { beforeEach, describe, expect, test } from "vitest";
import written from "./fixtures/format-1.json" with { type: "json" };
import { useStores } from "./fixtures/store.ts";
import { pullJob, sweepJob, wakeJob } from "./jobs.ts";
import { openLedger } from "./ledger.ts";
import { openRecords, seatKey } from "./records.ts";
import { openCounters } from "./statistics.ts";
import { HOUR_MS } from "./table.ts";

// The fixture is what a real run left behind. If one of these fails, so would an upgrade: change the code, not the file.

const { clerk, forge, jobs, tables } = written;

describe("format 1 on the forge", () => {
  test("seats' reviews give their vote, revision, patch and findings", () => {
    const markersOf = ({ reviews }) => reviews.map(({ body }) => readSeatMarker(body));
    const votesOf = (pull) =>
      markersOf(pull)
        .map(({ seat, vote }) => `${seat} ${vote}`)
        .toSorted();

    expect(votesOf(forge.split)).toEqual(["haiku approve", "kimi object", "opus object"]);
    expect(votesOf(forge.abstained)).toEqual(["haiku approve", "opus abstain", "opus abstain"]);
    expect(markersOf(forge.objected)[0]).toMatchObject({
      head: forge.objected.pull.head,
      base: "main",
      read: { mergeBase: expect.stringMatching(/^\w{40}$/), patchId: expect.any(String) },
      findings: [{ path: "src/change-0.ts", line: 1, severity: "blocker", title: "Scripted defect" }],
      whole: true,
      anchors: [expect.any(String)],
    });
  });

  test("both beats are read", () => {
    expect(readBeats(forge.objected, { clerk })).toMatchObject([{ beat: "objected", head: forge.objected.pull.head }]);
    expect(readBeats(forge.split, { clerk })).toMatchObject([
      { beat: "needs-human", cause: "split", head: forge.split.pull.head, after: forge.split.reviews.at(-1).id },
    ]);
  });

  test("statuses say what was awaited, and when a person asked again", () => {
    const recordsOf = ({ statuses, pull }) => readRecords(statuses, pull, clerk);

    expect(recordsOf(forge.split).map(({ awaits }) => awaits)).toEqual(["seats", "tie-break", undefined]);
    expect(recordsOf(forge.abstained).flatMap(({ asked }) => asked ?? [])).toEqual([forge.abstained.reviews[1].id]);
  });

  test("a review of a later format is no seat's vote, and no person's either", () => {
    const later = forge.split.reviews[0].body.replace('"v":1', '"v":2');

    expect([readSeatMarker(later), hasMarker(later)]).toEqual([null, true]);
  });
});

test.for([
  ["sweep", sweepJob],
  ["verdict", pullJob],
  ["wake", wakeJob],
  ["seat-kimi", pullJob],
])("format 1 of %s jobs is read whole, and a later format is refused", ([queue, schema]) => {
  expect(jobs[queue].map((data) => schema.parse(data))).toEqual(jobs[queue]);
  expect(schema.safeParse(jobs[queue][0]).success).toBe(true);
  expect(schema.safeParse({ ...jobs[queue][0], v: 2 }).success).toBe(false);
});

describeWith(["redis"], "format 1 in the store", () => {
  const stores = useStores();
  beforeEach(async () => {
    const rows = Object.entries(tables).flatMap(([table, entries]) =>
      Object.entries(entries).map((row) => [table, ...row]),
    );
    await Promise.all(rows.map((row) => stores[0].put(...row, HOUR_MS)));
  });

  test("every table is read whole, under the keys that it had", async () => {
    const records = openRecords(stores[0]);
    const names = "sitting announcements pauses orders troubles answers requests commands heads merged repos".split(
      " ",
    );
    const opened = [
      ...names.map((name) => [name, records[name]]),
      ["summaries:acme/shop", records.summaries("acme/shop")],
    ];

    for (const [name, table] of opened) {
      const rows = Object.entries(tables[`${name}.v1`]).map(([key, text]) => [key, JSON.parse(text)]);
      expect(await table.list(), name).toMatchObject(new Map(rows));
    }
    const order = await records.orders.get(seatKey("kimi", { repo: "acme/shop", number: 5 }));
    expect(order.claims).toMatchObject([{ title: "Scripted defect" }]);
  });

  test("what was spent still counts against the caps", async () => {
    const ledger = openLedger(stores[0], () => Date.parse(written.writtenAt));

    expect(await ledger.totals()).toEqual({ todayUsd: 0.028391, monthUsd: 0.028391 });
    expect((await ledger.days()).at(-1)).toMatchObject({
      seat: "opus",
      usd: 0.023384,
      inputTokens: 4566,
      outputTokens: 256,
    });
    await expect(ledger.charge("opus", 0.01, { dailyUsd: 0.03, monthlyUsd: 1 })).rejects.toThrow("TIME_DAILY_USD");
  });

  test("statistics go on from where they were", async () => {
    const { seats, outcomes, pairs } = await openCounters(stores[0]).read();

    expect(outcomes).toEqual({ merged: 1, objected: 1, split: 1, "handed-over": 1 });
    expect(seats.get("opus")).toMatchObject({ answers: { approve: 1, object: 3, abstain: 2 }, usd: 0.023384 });
    expect(pairs).toContainEqual({ seats: ["haiku", "opus"], agreed: 2, all: 4 });
  });
});
