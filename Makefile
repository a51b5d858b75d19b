PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt
DEMO ?= runs/demo-$(shell date +%Y%m%d-%H%M%S)
DEMO := $(DEMO)

.PHONY: install demo test test-slow lint format bench

install: .venv/installed build/typed/taran_rl

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	touch $@

build/typed/taran_rl: .venv/installed
	$(BIN)/python tools/link_package.py

demo: install
	$(BIN)/taran train --out $(DEMO)/ppo
	$(BIN)/taran tournament $(DEMO)/ppo random highest thrifty bait --name ppo --out $(DEMO)/tournament
	$(BIN)/taran control --out $(DEMO)/control
	@echo "Open the report in a browser: $(DEMO)/tournament/report.html"

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m "not slow"

# The slow tests run the real libraries that the extras name.
.venv/extras: .venv/installed
	$(BIN)/python $(PIP_INSTALL) --editable ".[dask,openspiel,tianshou,torchrl]"
	touch $@

test-slow: install .venv/extras
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=tools $(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The peers are large, and pin versions of their own, so they get their own environment.
.venv-peers/installed: pyproject.toml constraints.txt benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(PIP_INSTALL) --editable . --requirement benchmarks/peers.txt
	touch $@

bench: .venv-peers/installed
	.venv-peers/bin/python benchmarks/run.py $(ONLY)
