# docker compose up --scale worker=3        See docs/operating.md.
x-fanout: &fanout
  image: fanout:local
  pull_policy: never
  restart: unless-stopped
  healthcheck:
    test: [CMD, fanout-healthcheck]
    interval: 5s
    timeout: 10s
    retries: 3
    start_period: 60s

x-environment: &environment
  FANOUT_KAFKA: kafka:9092
  FANOUT_DB: postgres://postgres:${POSTGRES_PASSWORD:-fanout}@postgres/postgres
  FANOUT_BIND: 0.0.0.0
  FANOUT_PORT: "8080"
  FANOUT_JAVA_OPTS: ${FANOUT_JAVA_OPTS:--Xmx1g}

services:
  kafka:
    image: apache/kafka:4.4.0
    attach: false
    restart: unless-stopped
    # The image ignores all of its default settings if any of these variables is set.
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "4"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # A dead worker's partitions are reassigned after 6 s. The broker's default is 45 s.
      KAFKA_GROUP_CONSUMER_SESSION_TIMEOUT_MS: "6000"
      KAFKA_GROUP_CONSUMER_MIN_SESSION_TIMEOUT_MS: "6000"
      KAFKA_GROUP_CONSUMER_HEARTBEAT_INTERVAL_MS: "500"
      KAFKA_GROUP_CONSUMER_MIN_HEARTBEAT_INTERVAL_MS: "500"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9092"]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 60s

  postgres:
    image: postgres:18
    attach: false
    restart: unless-stopped
    command: [postgres, -c, max_connections=500, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-fanout}
    shm_size: 256m
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Uses TCP, because the temporary server that initializes a new volume accepts Unix socket connections.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 60s

  scheduler:
    <<: *fanout
    build: .
    command: [scheduler, /jobs]
    environment:
      <<: *environment
      # If FANOUT_TOKEN is empty, the scheduler generates a token and logs a link that contains it.
      FANOUT_TOKEN: ${FANOUT_TOKEN:-}
      FANOUT_CONSOLE_URL: http://127.0.0.1:${FANOUT_PORT:-8080}
    ports:
      - 127.0.0.1:${FANOUT_PORT:-8080}:8080
    volumes:
      - ./jobs:/jobs:ro
    depends_on: &servers
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  worker:
    <<: *fanout
    command: [worker]
    environment:
      <<: *environment
      FANOUT_HANDLERS: /handlers
    # The variables that jobs read as ${env.NAME}.
    env_file:
      - {path: secrets.env, required: false}
    volumes:
      - ./jobs:/jobs:ro
      - ./handlers:/handlers:ro
    # Must exceed the longest task's duration, or a graceful stop repeats work. The default task timeout is 60 s.
    stop_grace_period: ${STOP_GRACE_PERIOD:-2m}
    depends_on:
      <<: *servers
      scheduler: {condition: service_started}

  # The sample site, which also starts a run of 1,000 × 20 pages. Omit it with --scale sample=0.
  sample:
    <<: *fanout
    command: [sample-site, --start-run, "http://sample:8080"]
    environment:
      <<: *environment
      FANOUT_SAMPLE_DELAY: ${SAMPLE_DELAY:-100ms}
    healthcheck:
      test: [CMD, fanout-healthcheck, /]
      interval: 5s
      start_period: 30s
    depends_on:
      scheduler: {condition: service_healthy}

volumes:
  kafka:
  postgres:
