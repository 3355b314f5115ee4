# A team instance. docs/team.md explains it.
name: crcdash

x-service: &service
  build: .
  restart: unless-stopped
  init: true
  environment: &environment
    CRCDASH_TLS: /tls
    CRCDASH_WORKERS: ${CRCDASH_WORKERS:-}
  volumes:
    - tls:/tls:ro

services:
  certificates:
    <<: *service
    command: [crcdash, certificates, /tls]
    restart: "no"
    volumes:
      - tls:/tls
    healthcheck:
      disable: true

  scheduler:
    <<: *service
    command: [crcdash, scheduler, --host, 0.0.0.0]
    depends_on:
      certificates:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, python, -c, "import psutil; assert any(c.status == 'LISTEN' and c.laddr.port == 8786 for c in psutil.net_connections())"]
      interval: 10s
      start_period: 20s

  worker:
    <<: *service
    command: [crcdash, worker, "tls://scheduler:8786"]
    depends_on:
      scheduler:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import psutil; assert any(c.status == 'ESTABLISHED' and c.raddr.port == 8786 for c in psutil.net_connections())"]
      interval: 30s
      start_period: 30s

  app:
    <<: *service
    command: [crcdash, serve, --host, 0.0.0.0, --scheduler, "tls://scheduler:8786"]
    environment:
      <<: *environment
      CRCDASH_HOSTS: ${CRCDASH_HOSTS:-}
      CRCDASH_PREFIX: ${CRCDASH_PREFIX:-}
      CRCDASH_CACHE_GB: ${CRCDASH_CACHE_GB:-10}
    depends_on:
      scheduler:
        condition: service_healthy
    ports:
      - ${CRCDASH_PORT:-8050}:8050
    volumes:
      - data:/data
      - tls:/tls:ro

volumes:
  data:
  tls:
