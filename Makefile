PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo lint quick test acceptance benchmark docs browser

setup: .venv/installed
	PYTHON=$(BIN)/python scripts/engine.sh
	$(BIN)/autocodabench image build || { scripts/debian-package.sh mmdebstrap && $(BIN)/autocodabench image build; }

demo: setup
	$(BIN)/autocodabench build examples/plans/wine.md

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: .venv/installed
	$(BIN)/pytest tests/unit

test: lint setup browser
	$(BIN)/pytest -n 2 tests/unit tests/integration

acceptance: setup browser
	@command -v micromamba || { echo 'micromamba is needed, to install old libraries. Put it on PATH.' >&2; exit 3; }
	@ls /usr/lib/postgresql/*/bin/postgres || scripts/debian-package.sh postgresql
	@command -v podman || scripts/debian-package.sh podman
	@command -v catatonit || scripts/debian-package.sh catatonit
	$(BIN)/pytest -m acceptance

benchmark: setup
	$(BIN)/python benchmarks/run.py

docs: .venv/installed
	$(BIN)/python scripts/doc_tables.py

browser:
	@command -v chromium || command -v chromium-browser || command -v google-chrome || scripts/debian-package.sh chromium

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { scripts/debian-package.sh python3-venv && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.txt --editable .
	$(BIN)/python -m compileall -q autocodabench deployments flows tasks
	touch $@
