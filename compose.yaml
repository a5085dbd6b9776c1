# `docker compose up -d` runs one process on SQLite. docs/scaling.md explains the cluster profile.
x-greenroom: &greenroom
  build: .
  env_file: .env
  restart: unless-stopped
  cap_drop: [ALL]
  logging:
    driver: local

services:
  greenroom:
    <<: *greenroom
    volumes:
      - data:/data

  worker:
    <<: *greenroom
    profiles: [cluster]
    command: [worker]
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    profiles: [cluster]
    environment:
      POSTGRES_USER: greenroom
      # The image refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, greenroom]
      interval: 5s

volumes:
  data:
  postgres:
