import type { PullRef, RepoName } from "@council/rules";
import type { z } from "zod";
import { parseAnswer } from "../client.ts";
import type { Forge } from "../forge.ts";
import { type GiteaApi, issuePath, repoPath } from "./api.ts";
import { wholeList } from "./lists.ts";
import { labelRow } from "./rows.ts";
import { takingTurns } from "./turns.ts";

const NEW_LABEL_COLOR = "#d93f0b";

type Label = z.output<typeof labelRow>;

export function giteaLabels(api: GiteaApi): Pick<Forge, "ensureLabel"> {
  const inTurn = takingTurns();

  async function ensureDefined(repo: RepoName, name: string): Promise<Label> {
    const path = `${repoPath(repo)}/labels`;
    const known = (await wholeList(api, path, labelRow)).find(named(name));
    return (
      known ?? parseAnswer(labelRow, await api.send("POST", path, { name, color: NEW_LABEL_COLOR }), `POST ${path}`)
    );
  }

  async function add(pull: PullRef, name: string): Promise<void> {
    const path = `${issuePath(pull)}/labels`;
    // By name first, which finds an organisation's label too. An unknown name, or one in another case, also gets a 200.
    const attached = parseAnswer(labelRow.array(), await api.send("POST", path, { labels: [name] }), `POST ${path}`);
    if (attached.some(named(name))) return;
    // Gitea would make a second label of the same name.
    const label = await inTurn(pull.repo, () => ensureDefined(pull.repo, name));
    await api.send("POST", path, { labels: [label.id] });
  }

  async function remove(pull: PullRef, name: string): Promise<void> {
    const path = `${issuePath(pull)}/labels`;
    for (const label of (await api.get(path, labelRow.array())).filter(named(name))) {
      await api.send("DELETE", `${path}/${label.id}`);
    }
  }

  return { ensureLabel: (pull, name, wanted): Promise<void> => (wanted === "on" ? add : remove)(pull, name) };
}

function named(name: string): (label: Label) => boolean {
  return (label) => label.name.toLowerCase() === name.toLowerCase();
}
