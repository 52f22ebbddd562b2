// Bundles the product into dist/, or into the folder given. Plain JavaScript, since it runs before anything is built.
import { chmod, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { noticesFor } from "./notices.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(process.argv[2] ?? join(root, "dist"));

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { council: "apps/cli/src/main.ts" },
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  // Each command loads only the chunks that it needs.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  loader: { ".md": "text", ".css": "text", ".txt": "text" },
  // These read files of their own at run time.
  external: ["@electric-sql/pglite", "@bull-board/ui"],
  // CommonJS libraries expect `require`.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
  metafile: true,
});
await chmod(join(outdir, "council.js"), 0o755);
await writeFile(join(outdir, "THIRD-PARTY-NOTICES.txt"), await noticesFor(metafile, root));
