PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint setup

demo: .venv/installed
	$(BIN)/gabarito demo

test: setup
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: .venv/installed-for-development

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Gabarito needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-for-development: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet 'uv>=0.11'
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --editable '.[dev]'
	@# Confined code cannot save what it compiles. Some of the libraries' files are not meant to compile.
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	touch $@ .venv/installed
