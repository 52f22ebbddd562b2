import { z } from "zod";
import { MARKER_VERSION } from "./marker.ts";
import type { Account, PostedStatus, Pull } from "./pull.ts";

const PREFIX = "#council?";

const statusRecord = z.object({
  v: z.coerce.number().pipe(z.literal(MARKER_VERSION)),
  pull: z.coerce.number(),
  base: z.string(),
  /** The id of the latest review when the status was written. */
  after: z.coerce.number(),
  /** Set when a person asked for a review: abstentions up to this review id no longer count as answers. */
  asked: z.coerce.number().optional(),
  /** What the council is waiting for, which tells how long that has been silent. */
  awaits: z.enum(["seats", "tie-break", "checks", "update"]).optional(),
});

/** What a `council` status remembers. It rides in the fragment of the status's link, where people do not see it. */
export type StatusRecord = z.infer<typeof statusRecord>;
export type SeenRecord = StatusRecord & PostedStatus;
export type Awaited = NonNullable<StatusRecord["awaits"]>;

export function statusUrl(pull: Pull, record: Pick<StatusRecord, "after" | "asked" | "awaits">): string {
  const fields = Object.entries({ v: MARKER_VERSION, pull: pull.number, base: pull.base, ...record });
  const set = fields.flatMap(([name, value]): [string, string][] => (value === undefined ? [] : [[name, `${value}`]]));
  return pull.url + PREFIX + new URLSearchParams(set).toString();
}

function writtenBy(clerk: Account, status: PostedStatus): boolean {
  // Gitea's Actions account has no row of its own, so its statuses name no creator.
  return status.author === null ? clerk.id < 0 : status.author.id === clerk.id;
}

/** Statuses belong to a commit, which other pull requests and earlier bases may share. */
export function readRecords(
  statuses: PostedStatus[],
  pull: Pick<Pull, "number" | "base">,
  clerk: Account,
): SeenRecord[] {
  return statuses.flatMap((status) => {
    const start = status.url.indexOf(PREFIX);
    if (start < 0 || !writtenBy(clerk, status)) return [];
    const { data } = statusRecord.safeParse(
      Object.fromEntries(new URLSearchParams(status.url.slice(start + PREFIX.length))),
    );
    return data?.pull === pull.number && data.base === pull.base ? [{ ...status, ...data }] : [];
  });
}

/** When the present, unbroken wait for `awaited` began. Null if the council is not yet waiting for it. */
export function awaitedSince(records: SeenRecord[], awaited: Awaited): number | null {
  let since: number | null = null;
  for (const record of records) {
    if (record.awaits !== awaited) since = null;
    else if (since === null || record.asked !== undefined) since = record.createdAt;
  }
  return since;
}
