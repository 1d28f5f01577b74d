# Untested: this file has not been run. docs/deployment.md has the steps.
name: gslim-study

services:
  study:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      GSLIM_DATABASE_URL: postgresql://gslim:${POSTGRES_PASSWORD:?set it to letters and digits}@database/gslim
    ports:
      - 127.0.0.1:8000:8000  # for nginx on this host
    volumes:
      - study:/data
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 40s

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: gslim
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gslim]
      interval: 5s
      retries: 20
    restart: unless-stopped

volumes:
  study:
  database:
