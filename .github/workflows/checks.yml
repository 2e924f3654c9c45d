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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The third-party data may not be redistributed. With CI unset, the tests that read it are skipped.
      - run: env -u CI ESREC_CHROMIUM="$(command -v google-chrome)" .ci/run
