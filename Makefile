PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed .venv/.compiled

.PHONY: install run test lint bench paper requirements

install: $(READY)

run: $(READY)
	$(BIN)/crcdash serve --open $(ARGS)

test: $(READY) .venv/.dev .venv/node_modules/axe-core
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: $(READY) .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

paper: build/paper/run.npz .venv/.dev
	$(BIN)/python -m benchmarks.paper_figures build/paper docs/paper

build/paper/run.npz: | $(READY)
	$(BIN)/crcdash calibrate --preset paper --criterion both --out build/paper

requirements: .venv/.dev
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make requirements" -o requirements.txt

.venv/.installed: pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@

# For the accessibility test, which is skipped without it.
.venv/node_modules/axe-core: | .venv/.installed
	-npm install --silent --no-save --no-audit --prefix .venv axe-core@4

# numba notices a change to a compiled function's own file, but not to what it takes from others.
.venv/.compiled: crcdash/vectormath.py $(wildcard crcdash/models/colorectal/*.py) | .venv/.installed
	find crcdash -name '*.nb[ic]' -delete
	$(BIN)/python -c "from crcdash.calibration.warm_up import warm_up; warm_up()"
	touch $@
