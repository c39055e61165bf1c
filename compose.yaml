# Rollbook on one machine, with a container for each role. docs/guides/deployment.md says how to make the .env that it needs.
name: rollbook

x-rollbook: &rollbook
  image: rollbook
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &rotated
    driver: local
  env_file:
    - { path: .env, required: false }
  environment:
    DATABASE_URL: postgresql://rollbook:${DATABASE_PASSWORD:?see docs/guides/deployment.md}@postgres/rollbook
    REDIS_URL: redis://:${VALKEY_PASSWORD:?see docs/guides/deployment.md}@valkey:6379/0
    ROLLBOOK_SECRET_KEY: ${ROLLBOOK_SECRET_KEY:?see docs/guides/deployment.md}
    ROLLBOOK_ENCRYPTION_KEYS: ${ROLLBOOK_ENCRYPTION_KEYS:?see docs/guides/deployment.md}
    ROLLBOOK_AUDIT_KEYS: ${ROLLBOOK_AUDIT_KEYS:?see docs/guides/deployment.md}
    ROLLBOOK_BASE_URL: ${ROLLBOOK_BASE_URL:-http://127.0.0.1:8000}
    # The superuser's password is in .env too, and is not for Rollbook.
    POSTGRES_PASSWORD: ""
  volumes:
    - home:/var/lib/rollbook
  depends_on:
    migrate: { condition: service_completed_successfully }
    valkey: { condition: service_healthy }
  # The image's check asks the web server.
  healthcheck: { disable: true }

services:
  migrate:
    <<: *rollbook
    build: .
    pull_policy: build
    command: [manage, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *rollbook
    command: [web, --host, 0.0.0.0]
    # Only a proxy on this machine reaches it.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck: { disable: false }

  worker:
    <<: *rollbook
    command: [worker, --queue, default]

  bulk-worker:
    <<: *rollbook
    command: [worker, --queue, bulk]

  scheduler:
    <<: *rollbook
    command: [scheduler]

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    logging: *rotated
    shm_size: 1gb
    stop_grace_period: 1m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/guides/deployment.md}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?see docs/guides/deployment.md}
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=256MB
      - --work_mem=16MB
      - --maintenance_work_mem=256MB
      - --max_wal_size=2GB
      - --random_page_cost=1.1
      - --jit=off
      - --autovacuum_naptime=10s
      # Statements and error details quote users' text, which erasure could not reach in a log.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    configs:
      - { source: database, target: /docker-entrypoint-initdb.d/rollbook.sql }
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which is closed until the database has been made.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      start_period: 2m

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    logging: *rotated
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?see docs/guides/deployment.md}
    command: [valkey-server, /etc/valkey.conf]
    configs:
      - { source: valkey, target: /etc/valkey.conf }
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 5s

configs:
  database:
    content: |
      \getenv password DATABASE_PASSWORD
      CREATE ROLE rollbook LOGIN PASSWORD :'password';
      CREATE ROLE rollbook_runtime NOLOGIN;
      GRANT rollbook_runtime TO rollbook;
      CREATE DATABASE rollbook OWNER rollbook TEMPLATE template0 ENCODING 'UTF8'
        LOCALE 'C' LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8';
      \connect rollbook
      CREATE EXTENSION vector;
  # It keeps nothing on disk: jobs are rows in PostgreSQL.
  valkey:
    content: |
      requirepass ${VALKEY_PASSWORD:?see docs/guides/deployment.md}
      save ""

volumes:
  home:
  postgres:
