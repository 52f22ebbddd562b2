import { setFlagsFromString } from "node:v8";

/** V8's defaults suit a program that computes, on a machine of its own. This one mostly waits, beside a forge. */
const FLAGS = [
  // Otherwise the heap grows to four times what is in use before it is collected.
  "--heap-growing-percent=40",
  // Otherwise the space for new objects grows to more than all that the service keeps.
  "--semi-space-growth-factor=1",
  // Optimising the HTTP parser and the embedded store takes more time and memory than it ever saves.
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

export function tuneEngine(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
