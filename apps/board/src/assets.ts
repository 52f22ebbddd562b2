import boardStyle from "./assets/board.css";
import icon from "./assets/icon.svg.txt";
import pullsStyle from "./assets/pulls.css";
import script from "./assets/refresh.js.txt";
import seatsStyle from "./assets/seats.css";

export const ASSETS: ReadonlyMap<string, { type: string; body: string }> = new Map([
  ["board.css", { type: "text/css; charset=utf-8", body: boardStyle + pullsStyle + seatsStyle }],
  ["icon.svg", { type: "image/svg+xml", body: icon }],
  ["refresh.js", { type: "text/javascript; charset=utf-8", body: script }],
]);
