import { join } from "node:path";
import { execa } from "execa";
import type { Bench } from "../measure.ts";
import { timed, turnAbout } from "../sampling.ts";
import type { Stage } from "../stage.ts";

async function readyMs(stage: Stage): Promise<number> {
  await stage.untilQuiet();
  const began = performance.now();
  const service = await stage.serve();
  const ms = performance.now() - began;
  await service.stop();
  return ms;
}

export async function start(bench: Bench): Promise<void> {
  const redis = await bench.stage();
  const embedded = await bench.stage({ store: "embedded" });
  const { dist, folder } = redis.world;
  const node = (...args: string[]): Promise<number> =>
    timed(() => execa(process.execPath, args, { cwd: folder, env: { HOME: folder }, extendEnv: false }));

  const first = await readyMs(embedded);
  const serve = await turnAbout(bench.size(5, 1), { redis: () => readyMs(redis), embedded: () => readyMs(embedded) });
  await redis.untilQuiet();
  const { help, bare } = await turnAbout(bench.size(21, 3), {
    help: () => node(join(dist, "council.js"), "--help"),
    bare: () => node("-e", "0"),
  });

  for (const [name, council, limit] of [
    ["`council --help`", help, 2],
    ["`serve` to ready on Redis", serve.redis, 15],
    ["`serve` to ready on the embedded store", serve.embedded, 50],
  ] as const) {
    const measure = `${name}, against \`node -e 0\``;
    bench.row({ measure, unit: "ms", council, bare, target: { of: "ratio", is: "≤", limit } });
  }
  bench.row({ measure: "… its first start, one round", unit: "ms", council: first, bare });
}
