PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint bench

demo: .venv/app
	$(BIN)/tieout demo

quick: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d); trap 'rm -rf "$$home"' EXIT; \
		TIEOUT_HOME=$$home TIEOUT_DATABASE_URL= $(BIN)/tieout makemigrations --check --dry-run

bench: .venv/bench
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.working_orders
	for part in statements positions live pages commands agents rebates readers; do $(BIN)/python -m benchmarks.$$part || exit; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tieout needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/app: PROJECT := .
.venv/dev: PROJECT := .[dev,llm,sftp]
.venv/bench: PROJECT := .[dev,bench]
.venv/app .venv/dev .venv/bench: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into .venv (once).'
	$(BIN)/pip install --disable-pip-version-check --quiet --constraint constraints.txt --editable '$(PROJECT)'
	@touch $@
