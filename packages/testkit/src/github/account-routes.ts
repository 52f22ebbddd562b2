import { issueToken, notAccessible, sees } from "./access.ts";
import { type Answer, ok, paged, type Route, type TokenCall } from "./route.ts";
import { appJson, installationJson, profileJson, repoJson, time } from "./shapes.ts";
import { found, Refusal, type Repo, userNamed } from "./state.ts";

function repositories(call: TokenCall, wanted: (repo: Repo) => boolean, key?: string): Answer {
  const repos = [...call.world.repos.values()].filter((repo) => sees(call.token, repo) && wanted(repo));
  return paged(call, repos, (repo) => repoJson(call.world, repo), key);
}

export const ACCOUNT_ROUTES: Route[] = [
  {
    name: "GET /user",
    by: "token",
    answer({ world, token }) {
      if (token.owner) throw notAccessible(token);
      return ok(profileJson(world, token.user));
    },
  },
  {
    name: "GET /users/{username}",
    by: "token",
    answer: ({ world, params }) => ok(profileJson(world, userNamed(world, params.username ?? ""))),
  },
  {
    name: "GET /user/repos",
    by: "token",
    answer(call) {
      if (call.token.owner) throw notAccessible(call.token);
      return repositories(call, (repo) => repo.roles.has(call.token.user));
    },
  },
  {
    name: "GET /orgs/{org}/repos",
    by: "token",
    answer(call) {
      const owner = userNamed(call.world, call.params.org ?? "");
      if (owner.type !== "Organization") throw new Refusal(404, "Not Found");
      return repositories(call, (repo) => repo.owner === owner);
    },
  },
  {
    name: "GET /installation/repositories",
    by: "token",
    answer(call) {
      const { owner, user } = call.token;
      if (!owner) throw new Refusal(403, "You must authenticate with an installation access token.");
      return repositories(call, (repo) => repo.owner === owner && repo.roles.has(user), "repositories");
    },
  },
  { name: "GET /app", by: "app", answer: ({ world, app }) => ok(appJson(world, app)) },
  {
    name: "GET /app/installations",
    by: "app",
    answer: (call) =>
      paged(call, [...call.app.installations], ([id, owner]) => installationJson(call.world, call.app, id, owner)),
  },
  {
    name: "POST /app/installations/{installation_id}/access_tokens",
    by: "app",
    answer({ world, app, params }) {
      const owner = found(app.installations.get(Number(params.installation_id)));
      const [token, { expiresAt }] = issueToken(world, app.bot, app.permissions, owner);
      return ok({ token, expires_at: time(expiresAt), permissions: app.permissions }, 201);
    },
  },
];
