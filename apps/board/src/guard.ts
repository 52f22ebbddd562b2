import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyReply, FastifyRequest } from "fastify";

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** Bull Board's HTTP client copies this cookie into `X-XSRF-TOKEN`. It is no secret: sending the header is the proof. */
export const OWN_PAGE_COOKIE = "XSRF-TOKEN=board; SameSite=Strict";

/** Digests are of one length, so comparing them tells nothing of the password's. */
function digest(credentials: string | Buffer): Buffer {
  return createHash("sha256").update(credentials).digest();
}

/** A browser sends the password with any site's request, so the password alone does not show who is asking. */
function fromAnotherSite(headers: IncomingHttpHeaders): boolean {
  const { origin, host, "sec-fetch-site": site } = headers;
  if (site !== undefined) return site !== "same-origin";
  // Over plain HTTP a browser names only the origin, and a proxy may have rewritten the host. There the header decides:
  // another site could add it only after a CORS preflight, which is never granted.
  return origin !== undefined && URL.parse(origin)?.host !== host && headers["x-xsrf-token"] === undefined;
}

/** An `onRequest` hook. It belongs to the routes and not to a path, so no spelling of a path gets round it. */
export function guard(password: string): (request: FastifyRequest, reply: FastifyReply) => Promise<unknown> {
  const expected = digest(`admin:${password}`);
  return async ({ headers, method }, reply) => {
    // On the raw response, so that Bull Board's answers have them too.
    for (const [name, value] of Object.entries(HEADERS)) reply.raw.setHeader(name, value);
    const given = /^basic +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
    if (!timingSafeEqual(digest(Buffer.from(given, "base64")), expected)) {
      reply.code(401).header("www-authenticate", 'Basic realm="Council", charset="UTF-8"');
      return reply.send("Sign in as admin, with TIME_BOARD_PASSWORD.\n");
    }
    if (method !== "GET" && method !== "HEAD" && fromAnotherSite(headers)) {
      return reply.code(403).send("Only the board's own pages may change anything.\n");
    }
    return undefined;
  };
}
