export const PATHS = {
  pulls: "/board",
  seats: "/board/seats",
  queues: "/board/queues",
  assets: "/board/assets",
  metrics: "/metrics",
} as const;

export function queuePath(queue: string, status?: "failed"): string {
  return `${PATHS.queues}/queue/${encodeURIComponent(queue)}${status ? `?status=${status}` : ""}`;
}
