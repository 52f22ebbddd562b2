export { checkAccess, prepareRoute } from "./access.ts";
export * from "./request.ts";
export { review } from "./review.ts";
