import { bySeverity, type Finding, type Vote } from "@council/rules";
import { placedHeadlineOf } from "./finding.ts";
import { fit, fitAll, fitName, paragraphs } from "./fit.ts";
import { groupFindings } from "./groups.ts";
import { inert } from "./inert.ts";
import { VOTE_WORDS } from "./review.ts";

export interface DigestRow {
  name: string;
  /** Null for a person, who shares a family with nobody. */
  family: string | null;
  vote: Vote | "abstain";
  /** The address of this voter's own review. */
  url: string;
  summary: string;
  findings: Finding[];
}

/** Leaves room in a comment for the words and the marker around it. */
const MOST_DIGEST_CHARACTERS = 50_000;
const MOST_TABLE_CHARACTERS = 20_000;

interface Claim {
  by: string;
  row: DigestRow;
  finding: Finding;
}

interface Merged {
  /** The most severe first. */
  claims: [Claim, ...Claim[]];
  seats: number;
  families: number;
}

export function renderDigest(rows: DigestRow[]): string {
  const renderRow = (row: DigestRow, allowance: number): string =>
    `| ${linkTo(row)} | ${VOTE_WORDS[row.vote]} | ${fit(row.summary, allowance, inert)} |`;
  const votes = fitAll({ items: rows, render: renderRow, separator: "\n", noun: "vote" }, MOST_TABLE_CHARACTERS);
  const merged = mergeAcross(rows);
  const top = paragraphs(
    rows.length > 0 && `| Reviewer | Vote | Summary |\n| --- | --- | --- |\n${votes}`,
    merged.length > 0 && "#### Findings",
  );
  const room = MOST_DIGEST_CHARACTERS - top.length;
  return paragraphs(top, fitAll({ items: merged, render: renderMerged, separator: "\n\n", noun: "finding" }, room));
}

function mergeAcross(rows: DigestRow[]): Merged[] {
  const severeFirst = (one: Claim, other: Claim): number => bySeverity(one.finding, other.finding);
  const claims = rows.flatMap((row) => row.findings.map((finding) => ({ by: row.name, row, finding })));
  const merged = groupFindings(claims.sort(severeFirst)).flatMap((group): Merged[] => {
    const [first, ...rest] = group.sort(severeFirst);
    const seats = new Set(group.map(({ row }) => row)).size;
    const families = new Set(group.map(({ row }) => row.family ?? row)).size;
    return first ? [{ claims: [first, ...rest], seats, families }] : [];
  });
  return merged.sort(
    (one, other) =>
      other.families - one.families || other.seats - one.seats || severeFirst(one.claims[0], other.claims[0]),
  );
}

/** Every seat's own words are kept, so that a wrong match hides nothing. */
function renderMerged({ claims, seats, families }: Merged, allowance: number): string {
  const headline = placedHeadlineOf(claims[0].finding);
  const agreement = ` · raised by ${seats} seats of ${families === 1 ? "one family" : `${families} families`}`;
  const lines = claims.map(({ row, finding }) => {
    const own = placedHeadlineOf(finding);
    const words = [own === headline ? "" : own, fit(finding.detail, allowance, inert)].filter(Boolean);
    return `- ${[linkTo(row), ...words].join(" · ")}`;
  });
  return paragraphs(headline + (seats > 1 ? agreement : ""), lines.join("\n"));
}

function linkTo({ name, url }: DigestRow): string {
  const label = fitName(name).replaceAll("[", "&#91;").replaceAll("]", "&#93;");
  const address = url.replace(/[ \t\r\n()<>|\\`]/g, (character) => `%${Buffer.from(character).toString("hex")}`);
  return `[${label}](${address})`;
}
