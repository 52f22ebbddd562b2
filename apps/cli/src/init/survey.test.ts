import { IDLE_MS } from "@council/rules";
import { expect, test } from "vitest";
import { survey } from "./survey.ts";

// A real forge cannot be made to hold a pull request that is a week old.
test("idle pull requests and those seen already are not counted, and a trusted login's are", async () => {
  const [writer, friend] = [
    { id: 1, login: "author" },
    { id: 2, login: "Renovate" },
  ];
  const pull = (head, author, age = 0) => ({ head, author, draft: false, updatedAt: Date.now() - age });
  const forge = {
    repository: async () => ({ defaultBranch: "main", obstacle: null }),
    branch: async () => ({ tip: "tip" }),
    openPulls: async () => [
      pull("new", writer),
      pull("idle", writer, IDLE_MS + 1000),
      pull("seen", writer),
      pull("bot", friend),
      pull("gone", null),
    ],
    writers: async () => [writer],
    checks: async (_, head) => ({ checks: head === "bot" ? [{}] : [], council: head === "seen" ? [{}] : [] }),
  };

  expect(await survey(forge, ["acme/shop"], ["renovate"])).toEqual({ toReview: 2, open: 5, withoutChecks: [] });
});
