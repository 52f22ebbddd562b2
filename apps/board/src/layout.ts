import { type Html, html, type Part } from "./html.ts";
import { PATHS } from "./paths.ts";

const TABS = [
  [PATHS.pulls, "Pull requests"],
  [PATHS.seats, "Seats"],
  [PATHS.queues, "Queues"],
] as const;

/** Each tone has a sign of its own, so that nothing is told by colour alone. */
const SIGNS = { good: "✓", bad: "✕", warn: "!", busy: "◐", wait: "○", quiet: "–" } as const;
export type Tone = keyof typeof SIGNS;

export function mark(tone: Tone, words: Part): Html {
  return html`<span class="mark ${tone}"><i aria-hidden="true">${SIGNS[tone]}</i>${words}</span>`;
}

export function meter(part: number, all: number): Html {
  const width = all > 0 ? Math.min(100, (100 * part) / all) : 0;
  return html`<svg class="meter" aria-hidden="true"><rect width="${width.toFixed(1)}%" height="100%"/></svg>`;
}

export function notice(title: string, advice: Part): Html {
  return html`<div class="notice"><strong>${title}</strong><p>${advice}</p></div>`;
}

/** A refresh replaces the title and what is in `main`. */
export function page(tab: string, title: string, content: Html): string {
  const tabs = TABS.map(([path, name]) => html`<a href="${path}" aria-current="${`${path === tab}`}">${name}</a>`);
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Council</title>
<link rel="icon" href="${PATHS.assets}/icon.svg">
<link rel="stylesheet" href="${PATHS.assets}/board.css">
<script type="module" src="${PATHS.assets}/refresh.js"></script>
</head>
<body>
<header><h1><img src="${PATHS.assets}/icon.svg" alt="" width="20" height="20">Council</h1><nav aria-label="Pages">${tabs}</nav></header>
<main>${content}</main>
<p id="stale" role="status"></p>
</body>
</html>`.text;
}

export function unavailablePage(tab: string, cause: string): string {
  const advice = html`<span id="cause">${cause}</span> This page tries again by itself.`;
  return page(tab, "Store unavailable", notice("The store cannot be reached", advice));
}
