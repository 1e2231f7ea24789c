PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo run test lint client constraints

demo: $(INSTALLED)
	$(BIN)/pointsman demo $(ARGS)

run: $(INSTALLED)
	$(BIN)/pointsman serve $(ARGS)

test: $(INSTALLED)-dev
	$(BIN)/pytest $(ARGS)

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
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(INSTALLED)-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $(INSTALLED) $@
