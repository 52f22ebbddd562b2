import { BlockList, isIP } from "node:net";
import type { ListenSettings } from "@council/config";
import type { ForgeKind } from "@council/forge";

const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"];

/** The first two are Gitea's own words in `ALLOWED_HOST_LIST`. What a name stands for, only the forge can tell. */
export type Reach = "loopback" | "private" | "public" | "named";

function isWithin(address: string, ranges: string[]): boolean {
  const familyOf = (text: string): "ipv4" | "ipv6" => (isIP(text) === 6 ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [start = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(start, Number(bits), familyOf(start));
  }
  return list.check(address, familyOf(address));
}

function reachOfHost(host: string): Reach {
  if (host === "localhost" || isWithin(host, ["127.0.0.0/8", "::1/128"])) return "loopback";
  if (isIP(host) === 0) return "named";
  return isWithin(host, PRIVATE_RANGES) ? "private" : "public";
}

export function reachOf(url: string): Reach {
  return reachOfHost(new URL(url).hostname.replace(/^\[|\]$/g, ""));
}

/** Gitea shows this list to nobody, not even to an admin, and its API does not say whether a delivery was made. */
export function allowedHostAdvice(kind: ForgeKind, webhookUrl: string): string | null {
  const reach = reachOf(webhookUrl);
  if (kind !== "gitea" || reach === "public") return null;
  const { hostname } = new URL(webhookUrl);
  const [condition, entry] = reach === "named" ? [`If ${hostname} is a private address, `, hostname] : ["", reach];
  return `${condition}Gitea drops deliveries to ${hostname} unless its app.ini has ALLOWED_HOST_LIST = external, ${entry} under [webhook]. Set that and restart Gitea, or the council learns of changes only by its sweep.`;
}

/** An address with another port is taken for a proxy's. */
export function listenAdvice(webhookUrl: string, { host, port }: ListenSettings): string | null {
  const isDirect = new URL(webhookUrl).port === String(port);
  if (!isDirect || reachOf(webhookUrl) === "loopback" || reachOfHost(host) !== "loopback") return null;
  return `The council listens on ${host} alone, so deliveries to ${webhookUrl} will not reach it. Set TIME_HOST=0.0.0.0.`;
}
