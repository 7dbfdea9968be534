PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

OTHER_PYTHONS := 3.12 3.13 3.14

.PHONY: demo install test lint bench pythons

demo: install
	$(BIN)/optsweep run examples/demo.yaml

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks

# For tests/test_pythons.py: the other Pythons, with just the packages that plug-ins are sent with.
pythons: $(OTHER_PYTHONS:%=.venv/pythons/%/.installed)

.venv/pythons/%/.installed: constraints.txt | $(BIN)/python
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python=$* pip
	$(@D)/bin/python -m pip install --quiet --no-compile --constraint constraints.txt \
		cloudpickle lazy-loader numba pydantic
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.installed
