# Elasticsearch and esrec, reachable from this machine only. See docs/http-api.md.
name: esrec

services:
  elasticsearch:
    image: elasticsearch:9.1.5
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false" # so keep its port on loopback
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - engine-data:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]
      interval: 10s
      timeout: 10s
      retries: 12
      start_period: 60s
    restart: unless-stopped

  esrec:
    build: .
    environment:
      ESREC_URL: http://elasticsearch:9200
      ESREC_INDEX: ${ESREC_INDEX:-articles}
      # Inside its container esrec listens beyond loopback, which it refuses to do without a secret.
      # It has no default, and an empty one lets `docker compose up elasticsearch` work alone.
      ESREC_SECRET: ${ESREC_SECRET:-}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - models:/home/esrec/.cache # so that the embedding model is fetched once
    depends_on:
      elasticsearch:
        condition: service_healthy
    restart: unless-stopped

volumes:
  engine-data:
  models:
