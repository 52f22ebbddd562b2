// Loaded into `serve` to write what `--cpu-prof` would, a flag that Node 20 refuses in NODE_OPTIONS.
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { join } from "node:path";

const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");
process.on("exit", () => {
  session.post("Profiler.stop", (_error, { profile }) => {
    writeFileSync(join(process.env.PROFILE_FOLDER, `serve-${process.pid}.cpuprofile`), JSON.stringify(profile));
  });
});
