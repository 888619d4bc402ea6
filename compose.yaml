# Tombola with MySQL and Redis. There are no default secrets: see docs/install.md.
services:
  tombola:
    build: .
    restart: unless-stopped
    stop_grace_period: 20s
    ports: ["${TOMBOLA_LISTEN:-127.0.0.1:8080}:8080"]
    env_file: [{path: .env, required: false}] # every setting in it reaches the server
    environment:
      TOMBOLA_LISTEN: "0.0.0.0:8080" # the one in .env is the host's side of the port
      TOMBOLA_MYSQL: "${TOMBOLA_MYSQL:-tombola:${MYSQL_PASSWORD:?choose a password}@tcp(mysql:3306)/tombola}"
      TOMBOLA_REDIS: "${TOMBOLA_REDIS:-redis://redis:6379}"
      TOMBOLA_ADMIN_KEY: "${TOMBOLA_ADMIN_KEY:?choose a long random key}"
      TOMBOLA_DRAW_KEY: "${TOMBOLA_DRAW_KEY:?choose another long random key}"
    depends_on:
      mysql: {condition: service_healthy}
      redis: {condition: service_healthy}

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    command: ["--innodb-buffer-pool-size=1G"]
    environment:
      MYSQL_DATABASE: tombola
      MYSQL_USER: tombola
      MYSQL_PASSWORD: "${MYSQL_PASSWORD:?choose a password}"
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      # Over TCP, since the server that sets the data up listens on its socket only.
      test: ["CMD", "mysqladmin", "ping", "--host=127.0.0.1", "--silent"]
      interval: 2s
      retries: 90

  # No volume: whatever Redis holds is rebuilt from MySQL.
  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      retries: 30

volumes:
  mysql:
