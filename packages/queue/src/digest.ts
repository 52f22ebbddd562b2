import { createHash } from "node:crypto";

/** A short, plain stand-in for any string. BullMQ refuses an empty key, and PostgreSQL a long one or one with NUL. */
export function digest(key: string): string {
  return createHash("sha256").update(key, "utf16le").digest("base64url");
}
