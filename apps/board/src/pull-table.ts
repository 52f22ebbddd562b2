import type { Summary } from "@council/records";
import { pullKey, type SeatName } from "@council/rules";
import { score } from "@council/wording/reasons";
import { duration } from "./format.ts";
import { forgeLink, type Html, html } from "./html.ts";
import { mark, type Tone } from "./layout.ts";

type Stance = Summary["seats"][number];

/** On the narrowest screen that shows a table. */
const SEATS_THAT_FIT = 4;

export const STATES = {
  "needs-human": ["warn", "Handed over"],
  error: ["bad", "Failed"],
  reviewing: ["busy", "Reviewing"],
  waiting: ["wait", "Waiting"],
  approved: ["good", "Approved"],
  objected: ["bad", "Objected"],
  draft: ["quiet", "Draft"],
  idle: ["quiet", "Idle"],
} as const satisfies Record<Summary["state"], [Tone, string]>;

const STANCES = {
  approve: ["good", "approve"],
  object: ["bad", "object"],
  abstain: ["warn", "abstain"],
  asked: ["busy", "asked"],
  unasked: ["quiet", "not asked"],
  recused: ["quiet", "recused"],
  unknown: ["wait", "no worker"],
} as const satisfies Record<Stance["is"], [Tone, string]>;

function seatCell(stance: Stance | undefined): Html {
  if (stance === undefined) return html`<td class="seat"></td>`;
  const [tone, word] = STANCES[stance.is];
  const content = forgeLink(stance.url, mark(tone, word));
  return html`<td class="seat ${stance.is}" data-label="${stance.seat}" title="${stance.note}">${content}</td>`;
}

function tally(pull: Summary): string | null {
  if (pull.approvals + pull.objections === 0) return null;
  // A quick approval is no verdict while another seat is still reading.
  return pull.state === "reviewing" ? `${score(pull)} so far` : `${pull.verdict ?? "no verdict"} ${score(pull)}`;
}

function row(pull: Summary, seats: SeatName[], now: number): Html {
  const [tone, state] = STATES[pull.state];
  // A pull request that changes state is a new row, so a refresh does not drag the reader after it.
  return html`<tr data-key="${pullKey(pull)} ${pull.state} ${pull.since}">
<th scope="row"><span class="title" dir="auto">${forgeLink(pull.url, pull.title)}</span><small>${pullKey(pull)}${pull.author !== null && html` · <bdi>${pull.author}</bdi>`}</small></th>
${seats.map((seat) => seatCell(pull.seats.find((stance) => stance.seat === seat)))}
<td class="verdict">${mark(tone, state)}<small>${tally(pull)}</small></td>
<td class="reason"><span class="why">${pull.reason}</span></td>
<td class="age number">${duration(now - pull.since)}</td></tr>`;
}

export function pullTable(pulls: Summary[], seats: SeatName[], tieBreak: SeatName | null, now: number): Html {
  const heads = seats.map(
    (seat) => html`<th class="seat">${seat}${seat === tieBreak && html` <small>tie-break</small>`}</th>`,
  );
  return html`<div class="sheet${seats.length > SEATS_THAT_FIT && " many-seats"}"><table class="cards pulls">
<thead><tr><th class="pull">Pull request</th>${heads}<th class="verdict">Verdict</th><th class="reason">Why</th><th class="age number">For</th></tr></thead>
<tbody>${pulls.map((pull) => row(pull, seats, now))}</tbody></table></div>`;
}
