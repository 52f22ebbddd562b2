# A service for a seat of your own. Copy it beside docker-compose.yml as docker-compose.override.yml, and put in .env:
#   TIME_SEATS_FILE=examples/leftovers-seats.json
#   TIME_SEAT_LEFTOVERS=<its forge token>
#   TIME_REVIEW="claude:haiku, codex, leftovers"
services:
  seat-leftovers:
    extends:
      file: docker-compose.yml
      service: own-seat
    command: [serve, "seat:leftovers"]
    scale: 1
    environment:
      # Also its `keyVariable` or `passVariables`, if it has any.
      TIME_SEAT_LEFTOVERS:
    volumes:
      # In the seats file, `./` is /etc/council.
      - ./examples/leftovers-seat.mjs:/etc/council/leftovers-seat.mjs:ro
