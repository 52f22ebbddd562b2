/** The settings of a throwaway Gitea, by `app.ini` section. The section named "" is the file's top. */
export type GiteaSettings = Record<string, Record<string, string>>;

export function labSettings(url: string): GiteaSettings {
  return {
    server: { ROOT_URL: `${url}/`, DISABLE_SSH: "true", OFFLINE_MODE: "true", GRACEFUL_HAMMER_TIME: "1s" },
    database: { DB_TYPE: "sqlite3", SQLITE_JOURNAL_MODE: "WAL", SQLITE_TIMEOUT: "30000" },
    // One round of hashing, since tests create accounts by the hundred.
    security: { INSTALL_LOCK: "true", PASSWORD_HASH_ALGO: "pbkdf2$1$32" },
    picture: { DISABLE_GRAVATAR: "true", ENABLE_FEDERATED_AVATAR: "false" },
    // The default queues live on disk, and hold a webhook back for up to three seconds.
    queue: { TYPE: "channel" },
    indexer: { ISSUE_INDEXER_TYPE: "db" },
    webhook: { ALLOWED_HOST_LIST: "loopback" },
    // There is no runner, and looking for workflows costs every event a read of the repository.
    actions: { ENABLED: "false" },
    log: { LEVEL: "Warn" },
    "cron.update_checker": { ENABLED: "false" },
  };
}

export function asIni(settings: GiteaSettings): string {
  return Object.entries(settings)
    .flatMap(([section, values]) => [
      section === "" ? "" : `[${section}]`,
      ...Object.entries(values).map(([key, value]) => `${key} = ${value}`),
    ])
    .join("\n");
}

/** Gitea's image builds `app.ini` from variables of this form. */
export function asEnvironment(settings: GiteaSettings): Record<string, string> {
  return Object.fromEntries(
    Object.entries(settings).flatMap(([section, values]) =>
      Object.entries(values).map(([key, value]) => [`GITEA__${section.replaceAll(".", "_0X2E_")}__${key}`, value]),
    ),
  );
}
