PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench bench-scaling

run: .venv/installed
	$(BIN)/kedro run

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	@$(BIN)/python benchmarks/speed.py

bench-scaling: .venv/installed
	@$(BIN)/python benchmarks/scaling.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
