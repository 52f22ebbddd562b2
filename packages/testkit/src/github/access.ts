import { randomBytes, verify } from "node:crypto";
import {
  type App,
  type Permission,
  type Permissions,
  Refusal,
  type Repo,
  roleOf,
  type Token,
  type User,
  type World,
} from "./state.ts";

/** The permissions that docs/github.md asks for, and no more. */
export const PERMISSIONS = {
  seat: { contents: "read", pull_requests: "write" },
  clerk: { contents: "write", pull_requests: "write", issues: "write", statuses: "write", checks: "read" },
  person: { contents: "write", pull_requests: "write", issues: "write", statuses: "write", checks: "read" },
} satisfies Record<string, Permissions>;

export const ACTIONS_LOGIN = "github-actions[bot]";

export type Need = `${Permission}:${"read" | "write"}`;

const INSTALLATION_TOKEN_MS = 3_600_000;
const LONGEST_JWT_SECONDS = 600;

export function issueToken(world: World, user: User, permissions: Permissions, owner: User | null): [string, Token] {
  const secret = owner ? `ghs_${user.id}_${randomBytes(60).toString("hex")}` : `ghp_${randomBytes(18).toString("hex")}`;
  const token = { user, permissions, owner, expiresAt: owner ? Date.now() + INSTALLATION_TOKEN_MS : Infinity };
  world.tokens.set(secret, token);
  return [secret, token];
}

export function tokenOf(world: World, authorization: string | undefined): Token {
  if (!authorization) throw new Refusal(401, "Must authenticate to access this API.");
  const [scheme = "", value = ""] = authorization.split(" ");
  const secret = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":")[1] : value;
  const token = world.tokens.get(secret ?? "");
  if (!token || token.expiresAt <= Date.now()) throw new Refusal(401, "Bad credentials");
  return token;
}

export function appOf(world: World, authorization: string | undefined): App {
  const undecodable = new Refusal(401, "A JSON web token could not be decoded");
  const [, header, payload, signature] = /^bearer ([\w-]+)\.([\w-]+)\.([\w-]+)$/i.exec(authorization ?? "") ?? [];
  if (!payload || !signature) throw undecodable;
  const claims: { iss: string | number; exp: number } = JSON.parse(Buffer.from(payload, "base64url").toString());
  const app = world.apps.get(Number(claims.iss));
  const signed = Buffer.from(`${header}.${payload}`);
  if (!app || !verify("sha256", signed, app.publicKey, Buffer.from(signature, "base64url"))) throw undecodable;
  const secondsLeft = claims.exp - Date.now() / 1000;
  if (secondsLeft <= 0 || secondsLeft > LONGEST_JWT_SECONDS) throw undecodable;
  return app;
}

export function sees(token: Token, repo: Repo): boolean {
  return repo.public || (roleOf(repo, token.user) !== "none" && (token.owner ?? repo.owner) === repo.owner);
}

export function notAccessible(token: Token): Refusal {
  return new Refusal(403, `Resource not accessible by ${token.owner ? "integration" : "personal access token"}`);
}

export function authorise(token: Token, repo: Repo, need: Need): void {
  // GitHub hides a private repository rather than refuse it.
  if (!sees(token, repo)) throw new Refusal(404, "Not Found");
  const [permission, level] = need.split(":") as [Permission, "read" | "write"];
  const granted = permission === "metadata" ? "read" : token.permissions[permission];
  if (granted !== "write" && granted !== level) throw notAccessible(token);
  if (level === "write" && repo.archived) throw new Refusal(403, "Repository was archived so is read-only.");
}
