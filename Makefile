PYTHON ?= python3
BIN := .venv/bin
CASES ?= ../shared

.PHONY: demo test lint test-slow test-podman acceptance acceptance-heavy bench

# The demo's script crashes on purpose, and status 1 is how reprorun says so.
demo: .venv/installed
	$(BIN)/reprorun matrix --py 3.8,3.11 examples/deep_recursion.py || [ $$? -eq 1 ]

test: lint
	$(BIN)/python -m tests.support pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: .venv/dev-installed
	$(BIN)/python -m tests.support pytest -m slow

# Needs root, podman and runc.
test-podman: .venv/dev-installed
	$(BIN)/python -m tests.support.podman pytest -k docker tests/sandbox tests/store tests/verdict

acceptance: .venv/dev-installed
	$(BIN)/python -m benchmarks.acceptance $(CASES)

acceptance-heavy: .venv/dev-installed
	$(BIN)/python -m benchmarks.acceptance $(CASES) heavy heavy_bisect

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks.speed

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dask]' --group dev
	touch $@ .venv/installed
