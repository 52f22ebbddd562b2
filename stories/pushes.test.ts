import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  eventually,
  held,
  onEachForge,
  serveIn,
  settled,
  stateOf,
  statusOf,
  untilMerged,
  untilStatus,
  useWorld,
} from "./world.ts";

onEachForge("pushes", (forge) => {
  const world = useWorld(forge, { seats: ["haiku"] });

  test("after an approval, a force push dated last year is reviewed afresh before green checks merge anything", async () => {
    const pull = await world.openPull({ check: null });
    await untilStatus(pull, "approved 1–0");

    pull.answers.haiku = "object";
    const head = await pull.push({ "src/other.ts": "export {};\n" }, { from: "main", date: new Date("2026-01-01") });
    await pull.repo.setCheck(head, "ci", "success");

    await untilStatus(pull, "the council objects");
    expect(await stateOf(pull)).toBe("open");
  });

  test("an objection on A still stands when A comes back after B was approved", async () => {
    const pull = await world.openPull({ answers: { haiku: "object" }, check: null });
    const { head: first } = await pull.view();
    await untilStatus(pull, "the council objects");
    pull.answers.haiku = "approve";
    await pull.push({ "src/fix.ts": "export {};\n" });
    await untilStatus(pull, "approved 1–0");

    await pull.repo.reset(pull.branch, first);
    await pull.repo.setCheck(first, "ci", "success");

    await eventually(async () => (await pull.reviews()).map(({ state }) => state)).toEqual([
      "object",
      "approve",
      "object",
    ]);
    await settled(world, pull);
    expect(pull.calls("haiku")).toHaveLength(2);
    expect([await stateOf(pull), (await statusOf(pull)).state]).toEqual(["open", "failure"]);
  });

  test("of ten quick pushes, superseded reviews are cancelled and never posted", async () => {
    const haiku = held("approve");
    const pull = await world.openPull({ answers: { haiku }, check: null });
    await eventually(() => pull.calls("haiku")).toHaveLength(1);
    for (let n = 1; n <= 10; n++) await pull.push({ "src/count.ts": `export const count = ${n};\n` });
    await eventually(() => pull.calls("haiku").at(-1).prompt).toContain("count = 10;");
    await eventually(() => pull.calls("haiku").filter(({ signal }) => !signal.aborted)).toHaveLength(1);

    haiku.release();

    await untilStatus(pull, "approved 1–0");
    expect(await pull.reviews()).toMatchObject([{ commit: (await pull.view()).head }]);
  });

  test("a base that loses commits after the review does not get them back unread", async () => {
    const before = await world.repo.tip("main");
    await world.repo.commit("main", { "leaked.txt": "taken back\n" });
    const pull = await world.openPull({ check: null });
    await untilStatus(pull, "approved 1–0");

    await world.repo.reset("main", before);
    await pull.repo.setCheck((await pull.view()).head, "ci", "success");

    await untilStatus(pull, "the base was rewritten");
    await pull.push({});
    await eventually(() => pull.calls("haiku").at(-1).prompt).toContain("taken back");
  });
});

onEachForge("when webhooks are lost", (forge) => {
  const world = useWorld(forge, { seats: ["haiku"], webhook: null });

  test("a late vote for A merges nothing of B, and B is reviewed", async () => {
    const haiku = held("approve");
    const pull = await world.openPull({ answers: { haiku } });
    await world.deliver(pull);
    await eventually(() => pull.calls("haiku")).toHaveLength(1);
    pull.answers.haiku = "object";
    const head = await pull.push({ "src/unseen.ts": "export {};\n" });

    haiku.release();

    await untilStatus(pull, "the council objects");
    expect(await pull.reviews()).toMatchObject([{ state: "object", commit: head }]);
  });

  test("with no webhook at all the sweep does the work, and finds a check that turns green", async () => {
    await world.service.stop();
    await serveIn(world, { TIME_WEBHOOK_SECRET: "", TIME_SWEEP_SECONDS: "1" });
    const pull = await world.openPull({ check: "pending" });
    await untilStatus(pull, "waiting for checks to finish");
    expect((await world.deliver(pull)).status).toBe(404);
    // Past the sweeps that follow any change of `updated_at`.
    await sleep(4_000);

    await pull.repo.setCheck((await pull.view()).head, "ci", "success");

    await untilMerged(pull);
  });
});
