# Every role, with PostgreSQL and Redis. docs/deployment.md says how to write the .env that it needs.
name: pointsman

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 60s
  env_file: .env
  environment:
    DATABASE_URL: postgresql://pointsman:${POSTGRES_PASSWORD:?is missing from .env}@postgres/pointsman
    REDIS_URL: redis://redis
    POINTSMAN_SECRET_KEY: ${POINTSMAN_SECRET_KEY:?is missing from .env}
    POINTSMAN_ENCRYPTION_KEY: ${POINTSMAN_ENCRYPTION_KEY:?is missing from .env}
    POINTSMAN_SIGNING_KEY: ${POINTSMAN_SIGNING_KEY:?is missing from .env}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *role
    command: web --host 0.0.0.0 --workers 2
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["web:/data"] # the spool
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/readyz');
          exit(c.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *role
    command: worker

  scheduler:
    <<: *role
    command: scheduler

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: pointsman
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?is missing from .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username pointsman
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""] # cached replies stay off the disk
    healthcheck:
      test: redis-cli ping
      interval: 2s
      retries: 30

volumes:
  web:
  postgres:
