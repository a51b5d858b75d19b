PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
DEMO ?= runs/demo-$(shell date +%Y%m%d-%H%M%S)
DEMO := $(DEMO)

.PHONY: install set-up demo test test-gpu test-slow test-jax test-bounds test-stock test-lowest test-light test-light-newest test-jax-newest lint format docs bench

install: set-up
	$(BIN)/taran compile

# The other targets need only this. They compile what they use, as they go.
set-up: .venv/installed build/typed/taran_rl

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	touch $@

build/typed/taran_rl: .venv/installed
	$(BIN)/python tools/link_package.py

demo: set-up
	$(BIN)/taran train --out $(DEMO)/ppo
	$(BIN)/taran tournament $(DEMO)/ppo random highest thrifty bait --name ppo --out $(DEMO)/tournament
	$(BIN)/taran control --out $(DEMO)/control
	$(BIN)/taran explain $(DEMO)/ppo --out $(DEMO)/explain
	@echo "Open in a browser: $(DEMO)/tournament/report.html and $(DEMO)/explain/explanation.html"

test: set-up
	$(BIN)/pytest $(IN_PARALLEL) -m "not slow and not gpu"

test-gpu: set-up
	$(BIN)/pytest tests/train/runs/test_cuda.py

# The slow tests run the real libraries that the extras name.
.venv/extras: .venv/installed
	$(BIN)/python $(PIP_INSTALL) --editable ".[dask,jax,openspiel,optuna,tianshou,torchrl]" flax mctx pgx
	touch $@

# These folders only compute, so they can share the cores. Others have browsers, clusters or signals to wait for.
COMPUTING := tests/agents tests/envs tests/eval tests/test_examples.py tests/train/algorithms

test-slow: set-up .venv/extras
	$(BIN)/pytest $(IN_PARALLEL) -m slow $(COMPUTING)
	$(BIN)/pytest -m slow $(addprefix --ignore=,$(COMPUTING))

# Apart from the rest, since JAX's threads do not survive a fork, and most of the time here is its compiling.
test-jax: set-up .venv/extras
	$(BIN)/pytest $(IN_PARALLEL) tests/jax

test-bounds: set-up
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/wrong_input

test-stock: set-up
	TARAN_STOCK_NUMBA=1 NUMBA_CACHE_DIR=$(CURDIR)/build/stock-cache $(BIN)/pytest -m "not slow" \
		tests/envs/taran tests/envs/war tests/envs/adapters/test_against_plain_rules.py

.venv-lowest/installed: pyproject.toml constraints.txt tools/lowest_versions.py
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python tools/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/constraints.txt --editable . httpx hypothesis pytest
	touch $@

# With tests/test_dependencies.py, these use every dependency.
LOWEST_TESTS := tests/envs/adapters/test_conformance.py tests/envs/adapters/test_gymnasium_contract.py \
	tests/common/compiling tests/eval/tournaments tests/release/test_stored_files.py \
	tests/table/test_server.py tests/train/runs/test_training.py

test-lowest: .venv-lowest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/numba .venv-lowest/bin/pytest -m "not slow" $(LOWEST_TESTS)
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/numba .venv-lowest/bin/pytest tests/test_dependencies.py

# The light install of docs/install.md, with nothing else: so the check is a script, and not for pytest.
LIGHT := .venv-light

$(LIGHT)/installed: constraints.txt requirements-light.txt
	$(PYTHON) -m venv --clear $(LIGHT)
	$(LIGHT)/bin/python $(PIP_INSTALL) --requirement requirements-light.txt
	touch $@

test-light: $(LIGHT)/installed
	rm -rf build/lib  # setuptools would pack what an earlier build left there
	$(LIGHT)/bin/python $(PIP_INSTALL) --no-deps --force-reinstall .
	$(LIGHT)/bin/python -I tests/light_install.py

# Numba reads bytecode, which each Python changes. This is the newest that every dependency allows: Numba 0.68 goes up
# to 3.15, but PettingZoo 1.28 only to 3.14.
NEWEST := 3.14
NEWEST_HOME := .venv-python-$(NEWEST)

$(NEWEST_HOME)/bin/python:
	micromamba create -y -p "$(CURDIR)/$(NEWEST_HOME)" -c conda-forge --override-channels --quiet python=$(NEWEST)

test-light-newest: $(NEWEST_HOME)/bin/python
	$(MAKE) test-light PYTHON=$< LIGHT=.venv-light-$(NEWEST)

# The pinned JAX is the last for Python 3.11. Later Pythons install a newer one, so this leaves JAX unpinned.
NEWEST_JAX := .venv-jax-$(NEWEST)

$(NEWEST_JAX)/installed: $(NEWEST_HOME)/bin/python constraints.txt requirements-light.txt
	$< -m venv --clear $(NEWEST_JAX)
	grep --invert-match '^jax==' constraints.txt > $(NEWEST_JAX)/constraints.txt
	$(NEWEST_JAX)/bin/python -m pip install --quiet --constraint $(NEWEST_JAX)/constraints.txt \
		--requirement requirements-light.txt hypothesis jax pytest pytest-xdist
	$(NEWEST_JAX)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@

# To save time, it takes the rules with `next_attacker=lot`, among which is every table of players.
test-jax-newest: $(NEWEST_JAX)/installed
	$(NEWEST_JAX)/bin/pytest $(IN_PARALLEL) \
		tests/jax/test_against_the_batch.py -k "lot or war_is or worked"

lint: set-up .venv/extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=tools $(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

format: set-up
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

.venv/docs: .venv/installed
	$(BIN)/python $(PIP_INSTALL) --editable ".[docs]"
	touch $@

# The reference lays out its signatures with ruff, which it looks for on the path.
docs: .venv/docs build/typed/taran_rl
	PATH="$(CURDIR)/$(BIN):$$PATH" mkdocs build
	@echo "Open in a browser: build/site/index.html"

# The peers are large, and pin versions of their own, so they get their own environment.
.venv-peers/installed: pyproject.toml constraints.txt benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(PIP_INSTALL) --editable . --requirement benchmarks/peers.txt
	touch $@

bench: .venv-peers/installed
	.venv-peers/bin/python benchmarks/run.py $(ONLY)
