PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check
PIP := $(BIN)/python $(INSTALL) --constraint constraints.txt

# The frameworks that the client plugs into have environments of their own, since CrewAI needs older libraries than
# the server. For each: the client's extras, and what is type-checked there.
FRAMEWORKS := crewai agents
EXTRAS_crewai := crewai
EXTRAS_agents := langgraph,openai-agents
TYPED_crewai := src/rollbook_client/crewai/*.py ../examples/*crew*.py
TYPED_agents := src/rollbook_client/langgraph.py src/rollbook_client/openai_agents.py ../examples/langgraph_*.py

.PHONY: run test test-quick test-server test-client fuzz schema lint format install example $(FRAMEWORKS:%=test-%) $(FRAMEWORKS:%=lint-%)

run: .venv/.installed
	@exec $(BIN)/rollbook serve $(ARGS)

# With ARGS, which name the server's tests or options for them, the client's are left out.
test: test-server $(if $(ARGS),,test-client)

# Each worker gets a PostgreSQL of its own. xdist's own order would leave the files of few, long tests for the end.
test-server: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

test-quick: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -m "not slow" $(ARGS)

test-client: install
	$(BIN)/python -m pytest client/tests/plain $(ARGS)

# A cluster of real processes, broken in one way after another. ARGS names the drills to run: see docs/reference/faults.md.
.PHONY: drills
drills: .venv/.installed
	@$(BIN)/python -m drills $(ARGS)

.PHONY: test-recovery compatibility-files
# Backups and key rotation with real processes, PgBouncer and S3, which take too long for `make test`.
test-recovery: install
	$(BIN)/python -m pytest tests/recovery $(ARGS)

# For each release: a backup and an export that all later ones must open.
compatibility-files: install
	$(BIN)/python -m tests.compatibility.make

# Against a real server. FUZZ_EXAMPLES and FUZZ_SEED make the run longer, or another one.
fuzz: install
	PYTHONHASHSEED=0 $(BIN)/python -m pytest -p schemathesis.pytest.plugin \
		tests/contract/on_the_wire.py tests/contract/fuzz.py $(ARGS)

# Collects the dashboard's texts into the catalogues, and compiles them. It needs GNU gettext.
.PHONY: translations
translations: install
	for domain in django djangojs; do \
		$(BIN)/python -m django makemessages --settings tests.settings --domain $$domain --all --no-location --no-wrap \
			--no-obsolete $(addprefix --ignore ,tests benchmarks drills 'client*' examples docs site snippets) || exit; \
	done
	cd rollbook_core/pages && for po in locale/*/*/*.po; do msgfmt --check-format -o $${po%.po}.mo $$po || exit; done

# The manual, in site/. A broken link, or a page that the navigation lacks, fails it.
.PHONY: docs docs-serve
docs: install
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

docs-serve: install
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs serve --dev-addr 127.0.0.1:8001

# The tests' settings have the default limits, whatever the environment says.
schema: .venv/.installed
	$(BIN)/python -m django spectacular --settings tests.settings --validate --fail-on-warn --file docs/openapi.yaml

$(FRAMEWORKS:%=test-%): test-%: .venv/.installed .venv-%/.installed
	.venv-$*/bin/python -m pytest client/tests/with_$* $(ARGS)

.PHONY: test-mem0 test-js
test-mem0: .venv/.installed .venv-mem0/.installed
	.venv-mem0/bin/python -m pytest client/tests/with_mem0 $(ARGS)

# The npm package, and mem0's client for JavaScript. Only this needs Node.
test-js: install client-js/node_modules/.installed
	$(BIN)/python -m pytest client/tests/with_node $(ARGS)

client-js/node_modules/.installed: client-js/package.json
	cd client-js && npm install --ignore-scripts --no-audit --no-fund
	@touch $@

.venv-mem0/.installed: client/pyproject.toml client/constraints/mem0.txt
	@echo "Installing the client and mem0ai into .venv-mem0..."
	@$(PYTHON) -m venv .venv-mem0
	@.venv-mem0/bin/python $(INSTALL) --no-compile --constraint client/constraints/mem0.txt --editable ./client mem0ai pytest
	@touch $@

$(FRAMEWORKS:%=lint-%): lint-%: .venv-%/.installed
	cd client && ../.venv-$*/bin/mypy --cache-dir .mypy_cache/$* $(TYPED_$*)

EXAMPLE_ENVIRONMENT := $(if $(filter %_crew,$(NAME)),.venv-crewai,$(if $(filter langgraph_%,$(NAME)),.venv-agents,.venv))

example: $(EXAMPLE_ENVIRONMENT)/.installed
	@test -f "examples/$(NAME).py" || { echo "Give NAME=..., one of those in examples/README.md." >&2; exit 2; }
	@$(EXAMPLE_ENVIRONMENT)/bin/python examples/$(NAME).py $(ARGS)

# The migration check gets a home of its own, so that it never touches real data.
lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cd client && ../$(BIN)/mypy
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
		ROLLBOOK_HOME=$$home DATABASE_URL= $(BIN)/python manage.py makemigrations --check --dry-run

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

install: .venv/.installed-dev .venv/identity-provider

.venv/identity-provider: tests/team_app/identity_provider.txt .venv/.created
	@rm -rf $@
	@$(BIN)/python $(INSTALL) --no-deps --target $@ --requirement $<

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rollbook needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@touch $@

.venv/.installed: pyproject.toml client/pyproject.toml constraints.txt .venv/.created
	@echo "Installing Rollbook into .venv, which takes a minute the first time..."
	@$(PIP) --editable . --editable ./client
	@touch $@

.venv/.installed-dev: pyproject.toml client/pyproject.toml constraints.txt .venv/.created
	@echo "Installing Rollbook and its development tools into .venv..."
	@$(PIP) --editable '.[dev]' --editable ./client
	@touch .venv/.installed $@

$(FRAMEWORKS:%=.venv-%/.installed): .venv-%/.installed: client/pyproject.toml client/constraints/%.txt
	@echo "Installing the client and $(EXTRAS_$*) into .venv-$*..."
	@$(PYTHON) -m venv .venv-$*
	@.venv-$*/bin/python $(INSTALL) --constraint client/constraints/$*.txt --editable './client[dev,$(EXTRAS_$*)]'
	@touch $@

# The systems that `python -m benchmarks.peers` measures, each in an environment of its own.
PEERS := langgraph mem0 crewai hindsight
PACKAGES_langgraph := langgraph langgraph-checkpoint-postgres 'psycopg[binary,pool]' openai
PACKAGES_mem0 := mem0ai 'psycopg[binary,pool]'
PACKAGES_crewai := crewai
PACKAGES_hindsight := hindsight-api-slim 'dateparser<1.5'

.PHONY: peers
peers: install $(PEERS:%=.venv-peer-%/.installed)

$(PEERS:%=.venv-peer-%/.installed): .venv-peer-%/.installed: benchmarks/peers/constraints/%.txt
	@echo "Installing $* into .venv-peer-$*..."
	@$(PYTHON) -m venv .venv-peer-$*
	@.venv-peer-$*/bin/python $(INSTALL) --constraint $< $(PACKAGES_$*)
	@touch $@
