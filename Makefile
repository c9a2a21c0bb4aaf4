PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-solvers lint

demo: $(VENV)/.has-core
	$(BIN)/lpgame demo

# Each core has a worker, so the libraries' own threads would only fight them.
test: $(VENV)/.has-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal $(TESTS)

# Fails, where `test` would skip, if a solver is missing.
test-solvers: $(VENV)/.has-test $(VENV)/.has-solvers
	LPGAME_SOLVERS=1 $(BIN)/pytest -q tests/solvers/test_back_ends.py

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
