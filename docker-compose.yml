# The council as one container per role. Settings come from .env, as `council init` writes it; see docs/operating.md.
# A name with no value is handed on from there if it is set. A service gets no setting that it does not list.
name: council

x-shared: &shared
  REDIS_URL: redis://redis:6379
  TIME_LOG_LEVEL:
  TIME_DRAIN_SECONDS: "120" # So that a redeploy does not pay again for the model calls in flight.
  TIME_SEATS_FILE: /etc/council/seats.json

x-forge: &forge
  TIME_FORGE:
  TIME_FORGE_URL:

x-clerk: &clerk
  TIME_TOKEN:
  TIME_APP_ID:
  TIME_APP_KEY:
  TIME_REPOS:

x-caps: &caps
  TIME_DAILY_USD:
  TIME_MONTHLY_USD:

x-claude: &claude
  <<: [*shared, *forge, *caps]
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:
  CLAUDE_CODE_OAUTH_TOKEN:

x-codex: &codex
  <<: [*shared, *forge, *caps]
  CODEX_API_KEY:
  CODEX_BASE_URL:

x-venice: &venice
  <<: [*shared, *forge, *caps]
  VENICE_API_KEY:
  VENICE_BASE_URL:

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # It rotates, which Docker's default does not.

x-role: &role
  <<: *service
  build:
    context: .
    args:
      WITH_CLAUDE_CODE: ${WITH_CLAUDE_CODE:-${CLAUDE_CODE_OAUTH_TOKEN:+yes}}
  depends_on:
    redis:
      condition: service_healthy
  networks: [default, queue]
  extra_hosts: ["host.docker.internal:host-gateway"]
  # Each container has a git cache of its own, in the image's /data volume, so that no seat can write to another's.
  volumes:
    - type: bind
      source: ${TIME_SEATS_FILE:-./seats.json}
      target: /etc/council/seats.json
      read_only: true
      bind:
        create_host_path: false
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # TIME_DRAIN_SECONDS, and a little to hand back what is still running.
  stop_grace_period: 130s

services:
  redis:
    <<: *service
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    networks: [queue]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      timeout: 3s
      start_period: 30s

  producer:
    <<: *role
    command: [serve, producer]
    ports: ["${TIME_HOST:-127.0.0.1}:${TIME_PORT:-8377}:8377"]
    environment:
      <<: [*shared, *forge, *clerk]
      TIME_SWEEP_SECONDS:
      TIME_WEBHOOK_SECRET:

  verdict:
    <<: *role
    command: [serve, verdict]
    environment:
      <<: [*shared, *forge, *clerk]
      TIME_REVIEW:
      TIME_REVIEW_TIEBREAK:
      TIME_REVIEW_OPTIONAL:
      TIME_REVIEW_QUORUM:
      TIME_TRUSTED:
      TIME_PROTECTED:
      TIME_AUTOMERGE:
      TIME_REQUIRE_CHECKS:

  board:
    <<: *role
    command: [serve, board]
    scale: 0${TIME_BOARD_PASSWORD:+1}
    ports: ["${COUNCIL_BOARD_HOST:-127.0.0.1}:${COUNCIL_BOARD_PORT:-8378}:8377"]
    environment:
      <<: *shared
      TIME_BOARD_PASSWORD:

  # A seat runs only if it has a token or an App: its scale then reads 01, and otherwise 0.
  seat-haiku:
    <<: *role
    command: [serve, "seat:haiku"]
    scale: 0${TIME_SEAT_HAIKU:+1}${TIME_SEAT_HAIKU_APP_ID:+1}
    environment:
      <<: *claude
      TIME_SEAT_HAIKU:
      TIME_SEAT_HAIKU_APP_ID:
      TIME_SEAT_HAIKU_APP_KEY:

  seat-sonnet:
    <<: *role
    command: [serve, "seat:sonnet"]
    scale: 0${TIME_SEAT_SONNET:+1}${TIME_SEAT_SONNET_APP_ID:+1}
    environment:
      <<: *claude
      TIME_SEAT_SONNET:
      TIME_SEAT_SONNET_APP_ID:
      TIME_SEAT_SONNET_APP_KEY:

  seat-opus:
    <<: *role
    command: [serve, "seat:opus"]
    scale: 0${TIME_SEAT_OPUS:+1}${TIME_SEAT_OPUS_APP_ID:+1}
    environment:
      <<: *claude
      TIME_SEAT_OPUS:
      TIME_SEAT_OPUS_APP_ID:
      TIME_SEAT_OPUS_APP_KEY:

  seat-fable:
    <<: *role
    command: [serve, "seat:fable"]
    scale: 0${TIME_SEAT_FABLE:+1}${TIME_SEAT_FABLE_APP_ID:+1}
    environment:
      <<: *claude
      TIME_SEAT_FABLE:
      TIME_SEAT_FABLE_APP_ID:
      TIME_SEAT_FABLE_APP_KEY:

  seat-luna:
    <<: *role
    command: [serve, "seat:luna"]
    scale: 0${TIME_SEAT_LUNA:+1}${TIME_SEAT_LUNA_APP_ID:+1}
    environment:
      <<: *codex
      TIME_SEAT_LUNA:
      TIME_SEAT_LUNA_APP_ID:
      TIME_SEAT_LUNA_APP_KEY:

  seat-terra:
    <<: *role
    command: [serve, "seat:terra"]
    scale: 0${TIME_SEAT_TERRA:+1}${TIME_SEAT_TERRA_APP_ID:+1}
    environment:
      <<: *codex
      TIME_SEAT_TERRA:
      TIME_SEAT_TERRA_APP_ID:
      TIME_SEAT_TERRA_APP_KEY:

  seat-sol:
    <<: *role
    command: [serve, "seat:sol"]
    scale: 0${TIME_SEAT_SOL:+1}${TIME_SEAT_SOL_APP_ID:+1}
    environment:
      <<: *codex
      TIME_SEAT_SOL:
      TIME_SEAT_SOL_APP_ID:
      TIME_SEAT_SOL_APP_KEY:

  seat-astra:
    <<: *role
    command: [serve, "seat:astra"]
    scale: 0${TIME_SEAT_ASTRA:+1}${TIME_SEAT_ASTRA_APP_ID:+1}
    environment:
      <<: *codex
      TIME_SEAT_ASTRA:
      TIME_SEAT_ASTRA_APP_ID:
      TIME_SEAT_ASTRA_APP_KEY:

  seat-kimi:
    <<: *role
    command: [serve, "seat:kimi"]
    scale: 0${TIME_SEAT_KIMI:+1}${TIME_SEAT_KIMI_APP_ID:+1}
    environment:
      <<: *venice
      TIME_SEAT_KIMI:
      TIME_SEAT_KIMI_APP_ID:
      TIME_SEAT_KIMI_APP_KEY:

  # Never started. A seat of your own extends it, as in examples/compose.own-seat.yml.
  own-seat:
    <<: *role
    scale: 0
    environment:
      <<: [*shared, *forge, *caps]

  gitea:
    <<: *service
    profiles: [gitea]
    image: gitea/gitea:1.25-rootless
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["gitea-data:/var/lib/gitea", "gitea-config:/etc/gitea"]
    environment:
      GITEA__database__DB_TYPE: sqlite3
      GITEA__queue_0X2E_webhook_sender__BATCH_LENGTH: "1"
      GITEA__queue_0X2E_webhook_sender__TYPE: channel
      GITEA__security__INSTALL_LOCK: "true"
      GITEA__server__DISABLE_SSH: "true"
      GITEA__server__ROOT_URL: http://gitea:3000/
      GITEA__service__DISABLE_REGISTRATION: "true"
      GITEA__webhook__ALLOWED_HOST_LIST: external,producer
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:3000/api/healthz"]
      interval: 15s
      timeout: 5s
      start_period: 60s

networks:
  # Redis has no password, so only the council's own containers share a network with it.
  queue:
    internal: true

volumes:
  redis:
  gitea-data:
  gitea-config:
