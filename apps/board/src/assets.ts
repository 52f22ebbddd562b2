import css from "./assets/board.css";
import icon from "./assets/icon.svg.txt";
import script from "./assets/refresh.js.txt";

export const ASSETS: ReadonlyMap<string, { type: string; body: string }> = new Map([
  ["board.css", { type: "text/css; charset=utf-8", body: css }],
  ["icon.svg", { type: "image/svg+xml", body: icon }],
  ["refresh.js", { type: "text/javascript; charset=utf-8", body: script }],
]);
