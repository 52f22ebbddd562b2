import { nudge } from "@council/records";
import { describeWith } from "@council/testkit/availability";
import { expect, test } from "vitest";
import { announce, seatCouncil } from "./fixtures/sample.ts";
import { failJob, signedIn, startBoard, suiteRedis } from "./fixtures/service.ts";

const API = "/board/queues/api/queues";
const PULL = { repo: "acme/api", number: 4 };

describeWith(["redis"], "Bull Board", () => {
  const redis = suiteRedis();

  test("picks up seats while it runs", async () => {
    const board = await startBoard(redis().url);
    const names = async () => (await signedIn(board, API)).json().queues.map(({ name }) => name);
    expect(await names()).toEqual(["sweep", "verdict", "wake"]);
    await seatCouncil(board.backend);
    await announce(board.backend, "opus");
    expect((await names()).slice(3).toSorted()).toEqual(["seat-haiku", "seat-kimi", "seat-opus", "seat-terra"]);
  });

  test.each(["1/retry", "retry/failed"])("%s keeps to one job for a pull request", async (action) => {
    const board = await startBoard(redis().url);
    await failJob(board.backend, "verdict", "acme/api#4", "the forge answered 502");
    await nudge(board.backend, PULL, "urgent");

    expect((await signedIn(board, `${API}/verdict/${action}`, { method: "PUT" })).statusCode).toBeLessThan(300);

    expect(await board.backend.counts("verdict")).toMatchObject({ waiting: 1, failed: 0 });
  });

  test.each(["empty", "clean/waiting", "obliterate"])(
    "%s does not block the pull request's next job",
    async (action) => {
      const board = await startBoard(redis().url);
      await nudge(board.backend, PULL, "urgent");
      await board.backend.bullQueue("verdict").pause();
      // Cleaning spares the jobs of the last few seconds.
      const [{ id }] = await board.backend.bullQueue("verdict").getWaiting();
      const client = await board.backend.bullQueue("verdict").getBackend().client;
      await client.hset(board.backend.bullQueue("verdict").toKey(id), { timestamp: 1 });

      await signedIn(board, `${API}/verdict/${action}`, { method: "PUT" });
      expect(await board.backend.counts("verdict")).toMatchObject({ waiting: 0 });
      await nudge(board.backend, PULL, "urgent");

      expect(await board.backend.counts("verdict")).toMatchObject({ waiting: 1 });
    },
  );

  test("takes a request's body, but no job written by hand", async () => {
    const board = await startBoard(redis().url);
    await signedIn(board, `${API}/verdict/concurrency`, { method: "PUT", body: { concurrency: 3 } });
    expect(await board.backend.bullQueue("verdict").getGlobalConcurrency()).toBe(3);

    const added = await signedIn(board, `${API}/verdict/add`, {
      method: "POST",
      body: { name: "a", data: {}, options: {} },
    });
    const edited = await signedIn(board, `${API}/verdict/1/update-data`, { method: "PATCH", body: { jobData: {} } });

    expect([added.statusCode, edited.statusCode]).toEqual([403, 403]);
    expect(added.body).toContain("council enqueue");
    expect(await board.backend.counts("verdict")).toMatchObject({ waiting: 0 });
  });
});
