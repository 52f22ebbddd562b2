export * from "./beats.ts";
export { counted } from "./counted.ts";
export { renderDigest } from "./digest.ts";
export { groupFindings } from "./groups.ts";
export * from "./reasons.ts";
export { type Redactor, redactor } from "./redactor.ts";
export { renderReview } from "./review.ts";
export type { Raised } from "./same-finding.ts";
