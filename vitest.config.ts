import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

const SOURCES = "{apps,packages,tools}/**";
const NEED_GITEA = [`${SOURCES}/*.gitea.test.ts`, "packages/forge/src/contract.test.ts"];
/** Most of their time is Gitea's. They run apart, so that `npm test` stays well under five minutes on two cores. */
const LONG_STORIES = ["gates", "pushes", "merges", "merge-line"].map((name) => `stories/${name}.test.ts`);
const NEED_MORE_PROGRAMS = ["**/*.cli.test.ts", "**/*.tools.test.ts"];

/** A project's set-up runs only when one of its files does, so a run of unit tests starts no Gitea. */
function project(name: string, include: string[], exclude: string[], setups: string[]): TestProjectInlineConfiguration {
  return {
    plugins: [
      {
        name: "text-imports",
        enforce: "pre",
        // Vite treats any id that ends in .css as a style sheet, so such a file goes by another name.
        resolveId: (source: string, importer = ""): string | null =>
          source.endsWith(".css") ? `${resolve(dirname(importer), source)}.txt` : null,
        load(id: string): string | null {
          if (!/\.(md|txt)$/.test(id)) return null;
          return `export default ${JSON.stringify(readFileSync(id.replace(/\.css\.txt$/, ".css"), "utf8"))};`;
        },
      },
    ],
    test: {
      name,
      include,
      exclude: [...configDefaults.exclude, ...exclude],
      globalSetup: setups.map((setup) => `packages/testkit/src/global-setup-${setup}.ts`),
      testTimeout: 150_000,
      hookTimeout: 120_000,
    },
  };
}

export default defineConfig({
  test: {
    // Stories mostly wait on other processes, so even two cores keep several busy.
    maxWorkers: 4,
    projects: [
      project("unit", [`${SOURCES}/*.test.ts`], [...NEED_GITEA, ...NEED_MORE_PROGRAMS], ["redis"]),
      project("gitea", NEED_GITEA, [], ["redis", "gitea"]),
      project(
        "stories",
        ["stories/**/*.test.ts"],
        [...NEED_MORE_PROGRAMS, ...LONG_STORIES],
        ["redis", "gitea", "build"],
      ),
      project("long", LONG_STORIES, [], ["redis", "gitea", "build"]),
      ...["cli", "tools"].flatMap((kind) => [
        project(kind, [`${SOURCES}/*.${kind}.test.ts`], [], ["redis"]),
        project(`${kind}-stories`, [`stories/**/*.${kind}.test.ts`], [], ["redis", "gitea", "build"]),
      ]),
    ],
  },
});
