PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint format install

run: .venv/.installed
	@exec $(BIN)/rollbook serve $(ARGS)

test: install
	$(BIN)/python -m pytest $(ARGS)

# The migration check gets a home of its own, so that it never touches real data.
lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
		ROLLBOOK_HOME=$$home DATABASE_URL= $(BIN)/python manage.py makemigrations --check --dry-run

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

install: .venv/.installed-dev

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rollbook needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@touch $@

.venv/.installed: pyproject.toml constraints.txt .venv/.created
	@echo "Installing Rollbook into .venv, which takes a minute the first time..."
	@$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt .venv/.created
	@echo "Installing Rollbook and its development tools into .venv..."
	@$(PIP) --editable '.[dev]'
	@touch .venv/.installed $@
