FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && node tools/build.mjs && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# Bookworm's git is 2.39, and the council needs 2.38. tini reaps what git and the model CLIs leave behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*

# The versions that the tests run. Any value of WITH_CLAUDE_CODE adds that CLI.
ARG CODEX_VERSION=0.177.4
ARG CLAUDE_CODE_VERSION=2.1.358
ARG WITH_CLAUDE_CODE=
RUN npm install --global --ignore-scripts "@openai/codex@${CODEX_VERSION}" \
  && if [ -n "${WITH_CLAUDE_CODE}" ]; then \
    npm install --global --ignore-scripts "@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}" \
    && node "$(npm root --global)/@anthropic-ai/claude-code/install.cjs"; \
  fi \
  && npm cache clean --force

COPY --from=build /source/package.json /source/LICENSE /opt/council/
COPY --from=build /source/node_modules /opt/council/node_modules
COPY --from=build /source/dist /opt/council/dist
RUN ln -s /opt/council/dist/council.js /usr/local/bin/council && install -d -o node -g node -m 700 /data

# The `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
ENV TIME_DATA_DIR=/data TIME_HOST=0.0.0.0 TIME_PORT=8377
EXPOSE 8377
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:' + process.env.TIME_PORT + '/readyz').then((reply) => process.exit(Number(!reply.ok)))"]
ENTRYPOINT ["tini", "--", "council"]
CMD ["serve"]
