import { createHash } from "node:crypto";
import { readBlobs } from "./blobs.ts";
import type { Git } from "./git.ts";
import { MOST_FILE_BYTES } from "./limits.ts";
import type { FilePatch, Side } from "./patch.ts";
import { placesOf } from "./places.ts";

/** `git patch-id` will not do: it gives the same lines one id at any place in a file where their context fits. */
export async function patchIdOf(git: Git, files: FilePatch[]): Promise<string> {
  const edited = files.filter((file) => file.before?.kind === "file" && file.after && file.landmarks.length > 0);
  const oldIds = edited.map((file) => file.before?.id ?? "");
  const places = new Map<FilePatch, string[]>();
  for await (const blob of readBlobs(git, oldIds, MOST_FILE_BYTES)) {
    const file = edited[places.size];
    if (file) places.set(file, placesOf(file.landmarks, blob.start));
  }
  const hash = createHash("sha256");
  for (const file of files) {
    const sides = [file.before, file.after].map((side) => side && identity(side, file));
    hash.update(JSON.stringify([sides, file.digest.digest("hex"), places.get(file)]));
  }
  return hash.digest("hex");
}

/** Where git compared no lines, the content's own id stands in for them. */
function identity(side: Side, file: FilePatch): string[] {
  return [side.name, side.mode, file.opaque || side.kind !== "file" ? side.id : ""];
}
