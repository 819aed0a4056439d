# docker compose up --scale worker=2
x-thinkthread: &thinkthread
  build: .
  init: true
  restart: unless-stopped
  # The bot drains for up to 20 s.
  stop_grace_period: 30s
  env_file: .env
  environment:
    THINKTHREAD_REDIS_URL: redis://redis:6379
    THINKTHREAD_PORT: "3000"
  # thinkthread.yaml is optional, and Docker would make a folder in place of a missing file. So it is linked if it exists.
  entrypoint:
    - sh
    - -ec
    - |
      find . -maxdepth 1 -type l -iname 'thinkthread.y*ml' -delete
      find /checkout -maxdepth 1 -iname 'thinkthread.y*ml' -exec sh -c 'ln -s "$$@" .' sh {} +
      exec node /app/dist/src/cli/main.js "$$@"
    - thinkthread
  volumes:
    - ./tools:/bot/tools:ro
    - ./mcp_config.json:/bot/mcp_config.json:ro
    - .:/checkout:ro
    # OAuth tokens, and the files of MCP servers.
    - data:/bot/data
  depends_on:
    redis:
      condition: service_healthy

services:
  bot:
    <<: *thinkthread
    command: start
    ports:
      - 127.0.0.1:3000:3000
  worker:
    <<: *thinkthread
    command: worker
  redis:
    image: redis:8
    restart: unless-stopped
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

volumes:
  data:
  redis:
