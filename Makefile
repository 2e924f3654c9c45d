PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmark

demo: .venv/.installed
	$(BIN)/esrec demo

# The slowest tests, and those that need Chromium, nginx, Node.js, a real portal or a secured cluster, are left to .ci/run.
MARKERS ?= not slow and not browser and not nginx and not node and not secure and not invenio and not django
test: .venv/.installed-dev
	$(BIN)/pytest -q -n 2 -m "$(MARKERS)" $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The manual and the API reference, in site/.
docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict

benchmark: .venv/.installed-dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "esrec needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[server,meaning,harvest]"
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[test,lint,docs]"
	touch $@ .venv/.installed
