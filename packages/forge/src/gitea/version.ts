import { z } from "zod";
import type { ForgeOptions } from "../forge.ts";
import { giteaApi } from "./api.ts";

export interface GiteaVersion {
  product: "gitea" | "forgejo";
  /** The product's own version, without its build details. */
  version: string;
  /** The Gitea whose API it speaks. */
  api: { major: number; minor: number };
}

/** Reads `1.25.5`, `1.26.0+dev-12-gabcdef` and Forgejo's `11.0.1-87-5e379c9+gitea-1.22.0`. Null for anything else. */
export function parseGiteaVersion(text: string): GiteaVersion | null {
  const own = /^v?((\d+)\.(\d+)\.\d+)/.exec(text);
  if (own?.[1] === undefined) return null;
  const forgejo = /[+~](gitea)-(\d+)\.(\d+)/.exec(text);
  const [, , major, minor] = forgejo ?? own;
  return {
    product: forgejo ? "forgejo" : "gitea",
    version: own[1],
    api: { major: Number(major), minor: Number(minor) },
  };
}

export async function readGiteaVersion(options: ForgeOptions): Promise<GiteaVersion | null> {
  return parseGiteaVersion((await giteaApi(options).get("/version", z.object({ version: z.string() }))).version);
}
