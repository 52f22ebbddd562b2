import { type Bench, type Catalogue, loadEnvironment, readBench, readCatalogue, type Seat } from "@council/config";
import { columns, print, printJson } from "./terminal.ts";

type Place = "standing" | "tie-break" | "optional";

function placeOf({ name }: Seat, bench: Bench | null): Place | null {
  if (bench?.standing.some((seat) => seat.name === name)) return "standing";
  if (bench?.tieBreak?.name === name) return "tie-break";
  return bench?.enabled.some((seat) => seat.name === name) ? "optional" : null;
}

export function listSeats({ json = false }: { json?: boolean }): void {
  const environment = loadEnvironment(process.env, process.cwd());
  const catalogue = readCatalogue(environment);
  let bench: Bench | null = null;
  try {
    if (environment.TIME_REVIEW !== undefined) bench = readBench(environment);
  } finally {
    // Whoever has misspelt a seat needs the list most.
    printSeats(catalogue, bench, json);
  }
}

function printSeats({ seats, defaults }: Catalogue, bench: Bench | null, json: boolean): void {
  const listed = [...seats.values()].map((seat) => ({
    ...seat,
    place: placeOf(seat, bench),
    isDefault: defaults[seat.provider] === seat.name,
  }));
  if (json) {
    printJson(listed);
    return;
  }
  const rows = listed.map(({ provider, name, isDefault, place, route, model, contextTokens, prices }) => [
    (provider === name ? name : `${provider}:${name}`) + (isDefault ? " *" : ""),
    place ?? "",
    route,
    model,
    `${Math.round(contextTokens / 1000)}k`,
    `${prices.input} / ${prices.output}${prices.estimate ? " (estimate)" : ""}`,
  ]);
  print([
    ...columns([["SEAT", "IN USE", "ROUTE", "MODEL", "CONTEXT", "$ PER MILLION TOKENS IN / OUT"], ...rows]),
    "",
    "* The seat that its provider's name alone stands for.",
  ]);
}
