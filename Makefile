PYTHON ?= python3
SCENE ?= /debate Should cities ban cars?

BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n 3 --dist worksteal -rs
UV := $(shell command -v uv)
INSTALL := $(if $(UV),uv pip install --python $(BIN)/python,$(BIN)/python -m pip install --quiet)

.PHONY: play run test test-slow bench lint format constraints

play: .venv/.app
	@$(BIN)/greenroom play "$(SCENE)"

run: .venv/.app
	@$(BIN)/greenroom run

test: .venv/.dev
	$(PYTEST) -m 'not slow'

test-slow: .venv/.dev
	$(PYTEST) -m slow

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Needs uv. Add ARGS=--upgrade to move the pins.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Greenroom needs Python 3.11 or later: make PYTHON=python3.12")'
	$(if $(UV),uv venv --quiet --seed --python $(PYTHON) .venv,$(PYTHON) -m venv .venv)

.venv/.app: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Greenroom into .venv…" >&2
	@$(INSTALL) --constraint constraints.txt --editable . >&2
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev,postgres]'
	@touch $@ .venv/.app

.venv/.bench: .venv/.dev
	$(INSTALL) --constraint constraints.txt --editable '.[bench]'
	@touch $@
