import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

async function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).sort();
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  const credit = `The package holds no licence text.${author ? ` Its author is ${author.name ?? author}.` : ""}`;
  return `${name} ${version} (${license})\n\n${texts.join("\n").trim() || credit}\n`;
}

/** The licence of every library that esbuild's `metafile` says went into the bundle. */
export async function noticesFor(metafile, root) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = await Promise.all([...folders].sort().map((folder) => noticeOf(join(root, folder))));
  return ["This bundle includes the following libraries.\n", ...notices].join(`\n${"-".repeat(80)}\n`);
}
