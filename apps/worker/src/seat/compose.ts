import { lineText } from "@council/changes";
import type { Seat } from "@council/config";
import type { ForgeKind, NewReview } from "@council/forge";
import { fingerprint, type Order } from "@council/records";
import { type Finding, type SeatReview, writeSeatMarker } from "@council/rules";
import { renderReview } from "@council/wording";
import type { Prepared } from "./answer.ts";

/** The review that a seat posts for an answer. `own` is what it has posted before. */
export function composeReview(
  seat: Seat,
  forge: ForgeKind,
  order: Order,
  prepared: Prepared,
  own: SeatReview[],
): NewReview {
  const { answer, files, read, carriedFrom } = prepared;
  // A line is known by its text, since a push moves its number.
  const anchorOf = ({ path, line }: Pick<Finding, "path" | "line">): string[] => {
    const text = line === null ? null : lineText(files, path, line);
    return text === null ? [] : [fingerprint(path, text).slice(0, 10)];
  };
  const commented = new Set(own.flatMap(({ marker }) => marker?.anchors ?? []));
  const { head, base } = order;
  const anchors = [...new Set(answer.findings.flatMap(anchorOf))];
  const rendered = renderReview({
    seat: seat.name,
    model: seat.model,
    viaClerk: order.throughClerk,
    answer,
    files,
    carriedFrom,
    // A carried finding's line number is that of another commit.
    alreadyInline: (finding) => carriedFrom !== null || anchorOf(finding).some((anchor) => commented.has(anchor)),
    marker: writeSeatMarker({
      ...answer,
      seat: seat.name,
      head,
      base,
      read,
      anchors: carriedFrom === null ? anchors : [],
    }),
    suggestions: forge === "github" ? "block" : "fence",
    estimatedPrice: seat.prices.estimate === true,
  });
  return { ...rendered, head, state: order.throughClerk || answer.vote === "abstain" ? "comment" : answer.vote };
}
