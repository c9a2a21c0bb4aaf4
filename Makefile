PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-solvers lint

demo: $(VENV)/.has-core
	$(BIN)/lpgame demo

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto $(TESTS)

# Fails, where `test` would skip, if a solver is missing.
test-solvers: $(VENV)/.has-test $(VENV)/.has-solvers
	LPGAME_SOLVERS=1 $(BIN)/pytest -q tests/milp/test_back_ends.py

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
