import type { IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import { authorise, tokenOf } from "./access.ts";
import type { GitService } from "./git.ts";
import { branchMoved } from "./pulls.ts";
import type { Reply } from "./route.ts";
import { canWrite, Refusal, type Repo, repoNamed, type User, type World } from "./state.ts";

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(?:info\/refs\?service=)?git-(upload-pack|receive-pack)$/;

/** Git's smart HTTP protocol. Null when the request is not git's. */
export async function serveGit(world: World, request: IncomingMessage, body: Buffer): Promise<Reply | null> {
  const [, name, service] = (GIT_PATH.exec(request.url ?? "") ?? []) as [string?, string?, GitService?];
  if (!name || !service) return null;
  const repo = repoNamed(world, name);
  const user = admit(world, repo, service, request.headers.authorization);
  const protocol = String(request.headers["git-protocol"] ?? "");

  if (request.method === "GET") {
    const line = `# service=git-${service}\n`;
    const speaksVersion2 = service === "upload-pack" && protocol.includes("version=2");
    const preamble = speaksVersion2 ? "" : `${(line.length + 4).toString(16).padStart(4, "0")}${line}0000`;
    const refs = await repo.git.serve(service, protocol, null);
    return gitReply(`${service}-advertisement`, Buffer.concat([Buffer.from(preamble), refs]));
  }
  const input = request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;
  if (service === "upload-pack") return gitReply("upload-pack-result", await repo.git.serve(service, protocol, input));
  return repo.git.inTurn(async () => {
    const output = await repo.git.serve(service, protocol, input);
    for (const [, branch = ""] of output.toString().matchAll(/ok refs\/heads\/(.+)\n/g)) {
      await branchMoved(world, repo, branch, user);
    }
    return gitReply("receive-pack-result", output);
  });
}

function admit(world: World, repo: Repo, service: GitService, authorization: string | undefined): User {
  if (repo.public && service === "upload-pack" && !authorization) return world.admin;
  // Git on GitHub takes a token only as the password of basic authentication.
  if (!/^basic /i.test(authorization ?? "")) throw new Refusal(401, "Invalid username or token.");
  const token = tokenOf(world, authorization);
  authorise(token, repo, service === "upload-pack" ? "contents:read" : "contents:write");
  if (service === "receive-pack" && !canWrite(repo, token.user)) {
    throw new Refusal(403, "Write access to repository not granted.");
  }
  return token.user;
}

function gitReply(kind: string, body: Buffer): Reply {
  return { status: 200, headers: { "content-type": `application/x-git-${kind}` }, body };
}
