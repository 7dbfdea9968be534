# Postgres, a Ray cluster and the API. See docs/deployment.md for the three secrets that it needs.
name: optsweep

x-optsweep: &optsweep
  build: .
  init: true
  restart: unless-stopped
  shm_size: 1gb # For Ray's object store.
  logging: &logging
    driver: local
    options: {max-size: 10m, max-file: "3"}

x-ray: &ray
  OPTSWEEP_RAY_ADDRESS: ray-head:6379
  OPTSWEEP_RAY_TOKEN: ${OPTSWEEP_RAY_TOKEN:?set it in .env to a long random secret}

x-health: &health
  interval: 10s
  timeout: 8s
  retries: 3
  start_period: 60s

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: optsweep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random secret}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, optsweep]

  ray-head:
    <<: *optsweep
    command: [head, --host, ray-head, --port, "6379", --cpus, "0",
              --dashboard-host, 0.0.0.0, --dashboard-port, "8265"]
    environment: *ray
    ports:
      - 127.0.0.1:8265:8265
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; [socket.create_connection(('ray-head', port), 5) for port in (6379, 8265)]"]

  # docker compose up --scale worker=4
  worker:
    <<: *optsweep
    command: [worker]
    environment:
      <<: *ray
      OPTSWEEP_CPUS: ${OPTSWEEP_CPUS:-}
    volumes:
      - kernels:/home/optsweep/cache
    depends_on:
      ray-head: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import psutil; assert 'raylet' in (p.info['name'] for p in psutil.process_iter(['name']))"]

  api:
    <<: *optsweep
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *ray
      OPTSWEEP_TOKEN: ${OPTSWEEP_TOKEN:?set it in .env to a long random secret}
      OPTSWEEP_DB: postgresql://optsweep@postgres/optsweep
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random secret}
      RAY_OVERRIDE_DASHBOARD_URL: http://127.0.0.1:8265
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - kernels:/home/optsweep/cache
    stop_grace_period: 20s
    depends_on:
      postgres: {condition: service_healthy}
      ray-head: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=6)"]

volumes:
  database:
  kernels:
