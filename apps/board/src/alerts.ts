import { queueNames } from "@council/records";
import { counted } from "@council/wording/counted";
import { duration } from "./format.ts";
import { type Html, html } from "./html.ts";
import { mark } from "./layout.ts";
import { PATHS, queuePath } from "./paths.ts";
import type { OpenPulls, QueueSurvey, SeatSurvey, Survey } from "./survey.ts";

/** A forge that is down fails every repository, which must not push the pull requests off the page. */
const REPOSITORIES_SHOWN = 5;

function alert(what: Html, why: string | null): Html {
  return html`<li>${mark("warn", what)} <span class="why">${why}</span></li>`;
}

function seatAlerts({ name, state, queue, announcement }: SeatSurvey): Html[] {
  // A seat that is retired or scaled to zero holds nothing up, once its account is known.
  const missed = announcement === null || queue.waiting + queue.active + queue.delayed > 0;
  if (state.is !== "paused" && !(state.is === "silent" && missed)) return [];
  const what = html`<a href="${PATHS.seats}">${name} ${state.is === "paused" ? "is paused" : "has no worker"}</a>`;
  return [alert(what, state.why)];
}

function failureAlerts({ name, failed, lastFailure }: QueueSurvey, now: number): Html[] {
  if (lastFailure === null) return [];
  const { job, reason, at } = lastFailure;
  const what = html`<a href="${queuePath(name, "failed")}">${counted(failed, "failed job")} in ${name}</a>`;
  return [alert(what, `${job}, ${duration(now - at)} ago: ${reason}`)];
}

function sweepAlerts(repos: OpenPulls["repos"]): Html[] {
  const failing = [...repos].filter(([, { error }]) => error !== null).toSorted(([a], [b]) => a.localeCompare(b));
  const named = failing.slice(0, REPOSITORIES_SHOWN);
  const rest = failing.slice(REPOSITORIES_SHOWN).map(([repo]) => repo);
  return [
    ...named.map(([repo, { error }]) => alert(html`${repo} cannot be swept`, error)),
    ...(rest.length > 0 ? [alert(html`${rest.length} more cannot be swept`, rest.join(", "))] : []),
  ];
}

/** What needs the operator, beside pull requests. */
export function alerts({ seats, queues, now }: Survey, repos: OpenPulls["repos"]): Html[] {
  const held = queues.filter(({ name, paused }) => paused && queueNames([]).includes(name));
  return [
    ...held.map(({ name }) =>
      alert(html`<a href="${queuePath(name)}">The ${name} queue is paused</a>`, "resume it on Bull Board"),
    ),
    ...seats.flatMap(seatAlerts),
    ...sweepAlerts(repos),
    ...queues.flatMap((queue) => failureAlerts(queue, now)),
  ];
}
