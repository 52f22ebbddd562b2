import { type Bench, type RepositorySettings, readRepositorySettings, SettingsError } from "@council/config";
import type { ForgeReader } from "@council/forge";
import { type RepoName, SETTINGS_FILE, type Sha } from "@council/rules";
import { LRUCache } from "lru-cache";

const REPOSITORIES_KEPT = 200;

export interface ReadSettings {
  /** The file as it is, or null when there is none. */
  text: string | null;
  /** With a `fault`, these are the operator's, and serve only to report it. */
  settings: RepositorySettings;
  fault: string | null;
}

/** `tip` is the default branch's, where the caller knows it. A commit's file never changes, so that read is kept. */
export type SettingsReader = (repo: RepoName, tip: Sha | null) => Promise<ReadSettings>;

export function settingsReader(forge: ForgeReader, bench: Bench): SettingsReader {
  async function read(repo: RepoName, tip: Sha | null): Promise<ReadSettings> {
    const text = await forge.file(repo, tip, SETTINGS_FILE);
    try {
      return { text, settings: await readRepositorySettings(text, bench), fault: null };
    } catch (error) {
      if (!(error instanceof SettingsError)) throw error;
      return { text, settings: await readRepositorySettings(null, bench), fault: error.faults.join(" ") };
    }
  }
  const kept = new LRUCache<string, ReadSettings, [RepoName, Sha]>({
    max: REPOSITORIES_KEPT,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => read(...context),
  });
  return (repo, tip) => (tip === null ? read(repo, null) : kept.forceFetch(`${repo}@${tip}`, { context: [repo, tip] }));
}
