PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt
PACKAGES := agents cli envs eval table train
DEMO ?= runs/demo-$(shell date +%Y%m%d-%H%M%S)
DEMO := $(DEMO)

.PHONY: install demo test test-slow lint format bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	touch $@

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

test-slow: .venv/extras
	$(BIN)/pytest -m slow

# Mypy cannot follow the package-dir mapping, so it reads the folders through links.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/taran_rl
	ln -sfn ../../../common build/typed/taran_rl/_common
	for name in $(PACKAGES); do ln -sfn ../../../$$name build/typed/taran_rl/$$name; done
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
