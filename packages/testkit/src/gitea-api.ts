const CALL_DEADLINE_MS = 120_000;

/** Calls Gitea's API directly, and throws unless it succeeds. `Answer` is taken on trust. */
export type GiteaApi = <Answer = unknown>(method: string, path: string, body?: object) => Promise<Answer>;

export function giteaApi(url: string, authorization: string): GiteaApi {
  return async (method, path, body) => {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { authorization, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(CALL_DEADLINE_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text || "null");
  };
}

/** Gitea makes tokens only for a caller who gives a password: the account's own, or an admin's. */
export async function createToken(
  url: string,
  caller: { login: string; password: string },
  login: string,
  scopes: string[],
): Promise<string> {
  const api = giteaApi(url, `Basic ${btoa(`${caller.login}:${caller.password}`)}`);
  const token = await api<{ sha1: string }>("POST", `/users/${login}/tokens`, { name: crypto.randomUUID(), scopes });
  return token.sha1;
}
