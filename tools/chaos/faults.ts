/** A run that never met one of these has not shown what it claims, and fails. */
export const FAULTS = [
  "seat worker killed",
  "verdict worker killed",
  "producer killed",
  "seat worker frozen past its lock",
  "verdict worker frozen past its lock",
  "Redis restarted",
  "Redis emptied",
  "Gitea restarted",
  "webhook dropped",
  "webhook repeated",
  "webhook reordered",
  "push during a review",
  "push after the votes",
  "push after the split",
  "push at the merge call",
  "model answered 429",
  "model answered 500",
  "answer to a review lost",
  "answer to a comment lost",
  "answer to a label lost",
  "answer to a status lost",
  "answer to a merge lost",
] as const;

export type Fault = (typeof FAULTS)[number];

/** Called once a fault has really happened, not when it is planned. */
export type Injected = (fault: Fault) => void;
