# Copy .env.example to .env, fill it in, and run: docker compose up -d
name: ohmo

services:
  ohmo:
    build:
      context: .
      args:
        GOPROXY: ${GOPROXY:-}
    image: ohmo
    pull_policy: build
    env_file: .env
    environment:
      # The password is apart from the URL, so that it may hold any character.
      OHMO_DATABASE_URL: postgres://ohmo@postgres/ohmo?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      OHMO_HTTP_LISTEN: 0.0.0.0:7420
      OHMO_HTTP_PUBLIC_URL: ${OHMO_HTTP_PUBLIC_URL:-http://127.0.0.1:${OHMO_PORT:-7420}}
    ports:
      - 127.0.0.1:${OHMO_PORT:-7420}:7420
    volumes:
      - home:/home/ohmo
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # The drain takes up to 10 s, which is all that Docker allows by default.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ohmo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ohmo]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  home:
  database:
