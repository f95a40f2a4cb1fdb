PYTHON ?= python3
BIN := .venv/bin
AXE := build/node_modules/axe-core/axe.min.js

.PHONY: lab site test test-browser test-install test-site lint pins

# .jupyter hides nbgrader's menus, which `make test` brings with it.
# The kernels compile while JupyterLab starts.
lab: .venv/installed
	$(BIN)/python -m eyelab.warm_up &
	JUPYTER_CONFIG_PATH=.jupyter $(BIN)/jupyter lab notebooks $(LAB_OPTIONS)

site: .venv/installed-for-tests
	$(BIN)/python docs/site/build_site.py

# A lesson's cells, and the tests that share a fixture, stay in one process.
TWO_CORES := --numprocesses 2 --dist loadfile
test: .venv/installed-for-tests
	$(BIN)/python -m pytest $(TWO_CORES)

test-browser: .venv/installed-for-tests $(AXE)
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m browser tests/test_browser*.py

test-install: .venv/installed-for-tests
	$(BIN)/python -m pytest $(TWO_CORES) -m install tests

test-site: .venv/installed-for-tests $(AXE) site
	$(BIN)/python -m pytest -m site tests/test_site.py

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One file for every system. It keeps today's versions, unless PINS=--upgrade.
pins: .venv/installed-for-tests
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11.0 \
		--only-binary :all: --emit-build-options --no-annotate --no-python-downloads --quiet \
		--custom-compile-command "make pins" --output-file constraints.txt $(PINS)

# The browser tests' check of accessibility.
$(AXE):
	npm install --prefix build --no-save --no-package-lock --ignore-scripts axe-core@4.11

# A working .venv keeps its Python, whatever PYTHON is.
.venv/installed: pyproject.toml constraints.txt
	$(if $(shell $(BIN)/python -m pip --version 2>/dev/null),$(BIN)/python,$(PYTHON)) data_scripts/create_venv.py
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[lab]"
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[lab,test,course,site]"
	touch $@
