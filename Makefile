PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install
INSTALLED := .venv/.installed

.PHONY: demo run test faults lint client constraints

demo: $(INSTALLED)
	$(BIN)/pointsman demo $(ARGS)

run: $(INSTALLED)
	$(BIN)/pointsman serve $(ARGS)

# On SQLite, or with TEST_DATABASE=postgres on a throw-away PostgreSQL server.
test: $(INSTALLED)-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# At the sizes in docs/faults.md.
faults: $(INSTALLED)-dev
	FAULTS=full $(BIN)/pytest tests/faults $(ARGS)

# Checking loads Django's settings, which must not touch a real data directory.
lint: export POINTSMAN_HOME := $(CURDIR)/.venv/lint-home
lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python manage.py makemigrations --check --dry-run

# The client's wheel and source archive, in client/dist.
client: $(INSTALLED)-dev
	cd client && ../$(BIN)/hatchling build

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints.txt --editable .
	touch $@

$(INSTALLED)-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints.txt --editable '.[dev]'
	touch $(INSTALLED) $@
