# yaml-language-server: $schema=../schemas/council.schema.json
# Save this as .council.yml on a repository's default branch. Every key may be left out.
seats: [claude:haiku, codex]
tiebreak: venice:kimi
quorum: 1
protected:
  - infra/
  - "**/migrations/**"
ignored:
  - "*.snap"
instructions: |
  Money is held in whole cents. Object to any change that puts it in a float.
