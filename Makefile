SCENE ?= /debate Should cities ban cars?

BIN := .venv/bin
COMMA := ,
PYTEST := $(BIN)/pytest -q -n 3 --dist worksteal -rs
UV := $(shell command -v uv)
# Given a range, uv finds a Python in it or downloads one.
PYTHON ?= $(if $(UV),>=3.11$(COMMA)<3.15,python3)
INSTALL := $(if $(UV),uv pip install --python $(BIN)/python,$(BIN)/python -m pip install --quiet)

.PHONY: play run test test-slow bench lint format constraints wheels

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
	@$(MAKE) --no-print-directory wheels

# Nobody should need a compiler, so each pin must have a wheel for each of these machines.
MACHINES := x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc \
	x86_64-manylinux_2_28 aarch64-manylinux_2_28
wheels:
	@for machine in $(MACHINES); do for python in 3.11 3.12 3.13 3.14; do \
		MACOSX_DEPLOYMENT_TARGET=13.0 uv pip compile pyproject.toml --extra dev --extra postgres --quiet \
			--constraint constraints.txt --only-binary :all: \
			--python-platform $$machine --python-version $$python >/dev/null \
			|| { echo "A pin has no wheel for Python $$python on $$machine." >&2; exit 1; }; \
	done; done

$(BIN)/python:
ifdef UV
	uv venv --quiet --seed --python '$(PYTHON)' .venv
else
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Greenroom needs Python 3.11 or later. Install uv, which fetches it, or name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
endif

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
