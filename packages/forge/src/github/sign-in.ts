import { connect } from "../client.ts";
import type { ForgeOptions } from "../forge.ts";
import { appIdentity } from "./app.ts";
import { type Identity, tokenIdentity } from "./identity.ts";
import type { Site } from "./transport.ts";

/** Which GitHub is called, and as whom. It makes no call. */
export function signIn(options: ForgeOptions): { site: Site; identity: Identity } {
  const { credential, onSecret = (): void => {} } = options;
  const site = siteAt(options);
  const identity =
    credential.kind === "app" ? appIdentity(site, credential, onSecret) : tokenIdentity(site, credential.token);
  return { site, identity };
}

function siteAt({ url, fetch }: ForgeOptions): Site {
  const host = new URL(url).hostname.replace(/^www\.github\.com$/, "github.com");
  const hosted = host === "github.com" || host.endsWith(".ghe.com");
  const api = hosted ? `https://api.${host}` : `${url}/api/v3`;
  const graphql = hosted ? `${api}/graphql` : `${url}/api/graphql`;
  return { web: hosted ? `https://${host}` : url, api, graphql, hosted, connection: connect(api, fetch) };
}
