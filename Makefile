PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test test-browser lint

lab: .venv/installed
	$(BIN)/jupyter lab notebooks $(LAB_OPTIONS)

test: .venv/installed-for-tests
	$(BIN)/python -m pytest

test-browser: .venv/installed-for-tests
	$(BIN)/python -m pytest -m browser tests/test_browser.py

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "eyelab needs Python 3.11 or newer. Name one: make PYTHON=python3.12 lab")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[lab]"
	touch $@

# Kept apart, since nbgrader's extensions would clutter a student's JupyterLab.
.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[lab,test,course]"
	touch $@
