# The council with no service: one run every ten minutes. Save it as .gitea/workflows/council.yml in a repository of
# its own that only admins may write to, since whoever can change a workflow there can read these secrets.
#
# The spending caps live in the data folder, so it is a volume that outlasts the job. Register one runner for this
# repository alone, with `valid_volumes: [council-data]` under `container:` in its config.yaml.
name: council

on:
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:

# Gitea ignores this before 1.26. Runs that overlap on one volume still share one store, and do nothing twice.
concurrency:
  group: council

jobs:
  council:
    runs-on: ubuntu-latest
    container:
      # Built from the council's Dockerfile and pushed to a registry of yours.
      image: ${{ vars.COUNCIL_IMAGE }}
      volumes:
        - council-data:/data
    steps:
      # With no such volume, every run would start with nothing spent. Docker names a volume's source in this file.
      - name: Check that the data folder is kept
        run: |
          if ! grep -q '/council-data/_data /data ' /proc/self/mountinfo; then
            echo "The volume council-data is not mounted. Add it to the runner's valid_volumes." >&2
            exit 1
          fi
      - name: Review and merge
        run: council serve --once
        env:
          TIME_DATA_DIR: /data
          TIME_FORGE_URL: ${{ github.server_url }}
          TIME_REPOS: ${{ vars.TIME_REPOS }}
          TIME_REVIEW: claude:haiku, codex
          TIME_REVIEW_TIEBREAK: venice:kimi
          # The tokens that `council init` wrote to .env. The job's own GITEA_TOKEN is one identity, so it cannot
          # stand in for the seats.
          TIME_TOKEN: ${{ secrets.TIME_TOKEN }}
          TIME_SEAT_HAIKU: ${{ secrets.TIME_SEAT_HAIKU }}
          TIME_SEAT_TERRA: ${{ secrets.TIME_SEAT_TERRA }}
          TIME_SEAT_KIMI: ${{ secrets.TIME_SEAT_KIMI }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          VENICE_API_KEY: ${{ secrets.VENICE_API_KEY }}
