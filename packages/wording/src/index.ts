export * from "./beats.ts";
export { type DigestRow, renderDigest } from "./digest.ts";
export { groupFindings } from "./groups.ts";
export { inert, inertBlock, inertName } from "./inert.ts";
export * from "./reasons.ts";
export { type Redactor, redactor } from "./redactor.ts";
export { type RenderedReview, type ReviewDraft, renderReview } from "./review.ts";
export { likenessAmong, type Raised } from "./same-finding.ts";
