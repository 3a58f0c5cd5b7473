FROM node:22-bookworm-slim AS node

FROM python:3.12-slim-bookworm AS build
WORKDIR /src
# requirements.lock, and the clients for the optional model review.
COPY requirements-models.lock ./
RUN python -m venv /opt/verifybot \
    && /opt/verifybot/bin/pip install --no-cache-dir --no-deps -r requirements-models.lock
COPY pyproject.toml README.md LICENSE app.yml ./
COPY bot bot
COPY workers workers
RUN /opt/verifybot/bin/pip install --no-cache-dir --no-deps .

FROM python:3.12-slim-bookworm
# The compiler is for dependencies that build native code. Redis is for running without compose.yaml.
# Debian withdraws a version when it publishes a fix, so pinned ones would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap build-essential ca-certificates git redis-server tini \
    && rm -rf /var/lib/apt/lists/*

# Everything below /usr is visible to the repositories' commands. Add their other toolchains there.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/include/node /usr/local/include/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
    && ln -s ../lib/node_modules/corepack/dist/corepack.js /usr/local/bin/corepack \
    && corepack enable pnpm yarn \
    && python -m venv /usr/local/lib/python-tools \
    && /usr/local/lib/python-tools/bin/pip install --no-cache-dir uv==0.13.15 poetry==2.5.3 \
    && ln -s ../lib/python-tools/bin/uv ../lib/python-tools/bin/uvx ../lib/python-tools/bin/poetry /usr/local/bin/

# Our own environment stays off the PATH, and so out of the sandbox.
COPY --from=build /opt/verifybot /opt/verifybot
RUN ln -s /opt/verifybot/bin/verifybot /opt/verifybot/bin/verifybot-worker /usr/local/bin/ \
    && useradd --uid 10001 --create-home verifybot \
    && install -d -m 0700 -o verifybot -g verifybot /data

USER 10001
WORKDIR /data
ENV VERIFYBOT_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-I", "-c", "import urllib.request as http; http.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["tini", "--"]
CMD ["verifybot", "serve", "--host", "0.0.0.0", "--port", "8000"]
