# Start with `docker compose up`, then open the set-up link that it prints.
# Further VERIFYBOT_* settings go in a file named .env beside this one.
services:
  verifybot:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000" # GitHub reaches it through your HTTPS proxy
    env_file:
      - path: .env
        required: false
    environment:
      VERIFYBOT_REDIS_URL: redis://redis:6379/0
    volumes:
      - data:/data
      # For a settings file (docs/sandbox.md), also put VERIFYBOT_SANDBOX_CONFIG=/etc/sandbox.yml in .env:
      # - ./sandbox.yml:/etc/sandbox.yml:ro
    depends_on:
      redis:
        condition: service_healthy
    # The sandbox needs no capability, but Docker's default profiles forbid what it does.
    security_opt:
      - seccomp=unconfined # to make user namespaces
      - apparmor=unconfined # to mount inside them
      - systempaths=unconfined # to mount a /proc of its own
      - no-new-privileges=true
    cap_drop: [ALL]
    # Hard bounds behind the sandbox's own limits, which hold for each command.
    mem_limit: 12g
    pids_limit: 16384
    stop_grace_period: 60s

  # Whoever can write to Redis can run code in the workers. Publish no port of it.
  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  redis:
