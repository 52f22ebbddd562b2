import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{apps,packages,stories,tools}/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
