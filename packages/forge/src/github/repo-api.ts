import type { RepoName } from "@council/rules";
import type { Api, Params } from "./api.ts";
import type { Identity } from "./identity.ts";

/** The API with paths relative to one repository. */
export type RepoApi = (repo: RepoName) => Promise<Api>;

export function repoApi(identity: Identity): RepoApi {
  return async (name) => {
    const [owner = "", repo] = name.split("/");
    const api = await identity.api(owner);
    const inRepo = (route: string): string => route.replace(/^(\w+ )?/, "$1/repos/{owner}/{repo}");
    const named = (params: Params): Params => ({ ...params, owner, repo });
    return {
      ...api,
      get: (path, params, schema) => api.get(inRepo(path), named(params), schema),
      list: (path, params, page) => api.list(inRepo(path), named(params), page),
      send: (route, params) => api.send(inRepo(route), named(params)),
      write: (route, params) => api.write(inRepo(route), named(params)),
    };
  };
}
