import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [
    {
      name: "text-imports",
      transform: (text: string, id: string): string | null =>
        /\.(md|txt)$/.test(id) ? `export default ${JSON.stringify(text)};` : null,
    },
  ],
  test: {
    include: ["{apps,packages,stories,tools}/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
