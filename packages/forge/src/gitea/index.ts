import type { Account } from "@council/rules";
import type { Forge, ForgeOptions } from "../forge.ts";
import { giteaApi } from "./api.ts";
import { giteaConversation } from "./conversation.ts";
import { giteaLabels } from "./labels.ts";
import { giteaMerging } from "./merge.ts";
import { giteaPulls } from "./pulls.ts";
import { giteaRepositories } from "./repositories.ts";
import { giteaReviews } from "./reviews.ts";
import { accountRow } from "./rows.ts";
import { giteaStatuses } from "./statuses.ts";
import { giteaWriters } from "./writers.ts";

/** Gitea or Forgejo, as one identity sees it. */
export function giteaForge(options: ForgeOptions): Forge {
  const api = giteaApi(options);
  const pulls = giteaPulls(api);
  return {
    kind: "gitea",
    now: api.now,
    whoami: (): Promise<Account> => api.get("/user", accountRow),
    pull: pulls.pull,
    openPulls: pulls.openPulls,
    unmergeable: pulls.unmergeable,
    ...giteaRepositories(api),
    ...giteaWriters(api),
    ...giteaReviews(api),
    ...giteaConversation(api),
    ...giteaLabels(api),
    ...giteaStatuses(api),
    ...giteaMerging(api, pulls),
  };
}
