name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The third-party data may not be redistributed. With CI unset, the tests that read it are skipped.
      - run: env -u CI ESREC_CHROMIUM="$(command -v google-chrome)" .ci/run

  # .ci/run has only Elastic's reduced builds, which lack the default analyser. Here the tests find Docker, and start a
  # full Elasticsearch through testcontainers.
  containers:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: env -u CI make test MARKERS="not browser and not nginx and not node and not secure and not invenio and not django and not local"
      - name: Start docker-compose.yml, index the sample and search it
        run: |
          ESREC_SECRET=$(openssl rand -hex 32)
          export ESREC_SECRET
          docker compose up --detach --build --wait
          docker compose run --rm --volume "$PWD/esrec/sample.jsonl:/sample.jsonl:ro" esrec index /sample.jsonl
          curl --fail --retry 5 --header "Authorization: Bearer $ESREC_SECRET" \
            'http://127.0.0.1:8080/v1/search?query=attention' | grep --quiet vaswani-2017
      - if: failure()
        run: docker compose logs
