PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FLOORS := $(VENV)/floors
# Each core has a worker, so the libraries' own threads would only fight them.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
ON_ALL_CORES := -n auto --dist worksteal

.PHONY: demo test test-floors test-solvers lint

demo: $(VENV)/.has-core
	$(BIN)/python cases/first_game.py
	@printf '\n\nScorecards: each applicant games a rule that stays.\n\n'
	$(BIN)/lpgame demo

test: $(VENV)/.has-test
	$(ONE_THREAD) $(BIN)/pytest -q $(ON_ALL_CORES) $(TESTS)

# With the least versions that pyproject.toml allows. Some of those have no wheels for a Python after 3.12.
test-floors: $(FLOORS)/.has-floors
	$(ONE_THREAD) $(FLOORS)/bin/pytest -q $(ON_ALL_CORES) $(TESTS)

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

$(FLOORS)/.has-floors: pyproject.toml
	$(PYTHON) -m venv $(FLOORS)
	$(FLOORS)/bin/python .ci/floors.py > $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install --quiet --requirement $(FLOORS)/floors.txt --editable '.[test]'
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
