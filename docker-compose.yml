# Put POSTGRES_PASSWORD in a file named .env, then run `docker compose up`. See docs/deployment.md.
name: agelens

x-agelens: &agelens
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    AGELENS_DATABASE_URL: postgresql://agelens@postgres/agelens
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password and put it in .env}
    AGELENS_PUBLIC_URL: ${AGELENS_PUBLIC_URL:-}
    # A proxy on the host arrives from Docker's network, and says who its client is.
    FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
  volumes:
    - data:/data # room for backups; the studies are in PostgreSQL
    - cache:/cache # downloaded weights

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: agelens
      POSTGRES_PASSWORD: *password
    healthcheck:
      # Over TCP, as the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, agelens]
      interval: 5s
      start_period: 30s
    volumes:
      - postgres:/var/lib/postgresql/data

  web:
    <<: *agelens
    command: [agelens, serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *agelens
    command: [agelens, worker]
    healthcheck:
      test: [CMD, agelens, worker, --check]
      interval: 60s
      timeout: 30s
      start_period: 60s

volumes:
  postgres:
  data:
  cache:
