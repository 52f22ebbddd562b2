import { giteaLab, startGitea } from "@council/testkit";
import { describeWith } from "@council/testkit/availability";
import { afterAll, expect, test } from "vitest";
import { untilMerged, useWorld } from "./world.ts";

describeWith(["gitea"], "with Gitea under a sub-path, and no Redis", () => {
  let gitea = null;
  afterAll(() => gitea?.stop());
  const world = useWorld("gitea", {
    store: "embedded",
    async lab() {
      gitea = await startGitea({ subPath: "/git" });
      return giteaLab(gitea);
    },
  });

  test("a tie goes to the tie-break and merges", async () => {
    const pull = await world.openPull({ answers: { opus: "object" } });

    await untilMerged(pull);

    expect(world.settings.TIME_FORGE_URL).toMatch(/\/git$/);
    expect(pull.calls("kimi")).toHaveLength(1);
  });

  test("health is open to all, and the board only behind its password", async () => {
    const authorization = `Basic ${btoa(`admin:${world.settings.TIME_BOARD_PASSWORD}`)}`;
    const statusAt = async (path, headers) => (await fetch(world.url + path, { headers })).status;
    const paths = ["/healthz", "/readyz", "/board", "/board/queues", "/board/queues/api/queues", "/metrics"];

    expect(await Promise.all(paths.map((path) => statusAt(path)))).toEqual([200, 200, 401, 401, 401, 401]);
    expect(await Promise.all(paths.map((path) => statusAt(path, { authorization })))).toEqual(paths.map(() => 200));
  });
});
