import { once } from "node:events";
import { mkdtemp, rm, symlink } from "node:fs/promises";
import { connect, type Server, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";

/** The longest socket address on macOS; Linux takes four bytes more. Node cuts a longer one short without a word. */
const MAX_ADDRESS_BYTES = 103;

export function listenAt(server: Server, path: string): Promise<unknown> {
  return withAddress(path, (address) => once(server.listen(address), "listening"));
}

export function connectTo(path: string): Promise<Socket> {
  return withAddress(path, async (address) => {
    const socket = connect(address);
    await once(socket, "connect");
    return socket;
  });
}

/** Reaches a long path through a passing link. The socket itself stays in its folder, under that folder's mode. */
async function withAddress<T>(path: string, use: (address: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return use(path);
  // Not TMPDIR, which may be just as long.
  const shortcut = await mkdtemp("/tmp/council-");
  try {
    await symlink(dirname(path), join(shortcut, "to"));
    return await use(join(shortcut, "to", basename(path)));
  } finally {
    await rm(shortcut, { recursive: true });
  }
}
