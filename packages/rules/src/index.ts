export * from "./answer.ts";
export * from "./pull.ts";
