import { type Bytes, type Git, GitError, stream } from "./git.ts";

export interface Blob {
  id: string;
  size: number;
  /** As much of the content as was asked for. */
  start: Bytes;
}

/** Reads any number of blobs through one process, and holds one at a time. */
export async function* readBlobs(git: Git, ids: string[], mostBytes: number): AsyncGenerator<Blob> {
  if (ids.length === 0) return;
  let header = "";
  let blob: Blob | null = null;
  let bytesLeft = 0;
  for await (let chunk of stream(git, ["cat-file", "--batch", "--buffer"], { input: `${ids.join("\n")}\n` })) {
    while (chunk !== "") {
      if (blob === null) {
        const end = chunk.indexOf("\n");
        header += end < 0 ? chunk : chunk.slice(0, end);
        if (end < 0) break;
        const [id = "", type, size] = header.split(" ");
        if (type !== "blob") throw new GitError(`git cat-file failed: unable to read ${id}`);
        blob = { id, size: Number(size), start: "" };
        bytesLeft = blob.size + "\n".length;
        header = "";
        chunk = chunk.slice(end + 1);
      }
      blob.start += chunk.slice(0, Math.min(blob.size, mostBytes) - blob.start.length);
      const taken = Math.min(bytesLeft, chunk.length);
      bytesLeft -= taken;
      chunk = chunk.slice(taken);
      if (bytesLeft === 0) {
        yield blob;
        blob = null;
      }
    }
  }
}
