PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: setup demo test test-editors lint

setup: $(VENV)/installed
	@scripts/system-packages.sh

$(VENV)/installed: pyproject.toml
	@PYTHON=$(PYTHON) scripts/system-packages.sh
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q ocelot_lsp
	@touch $@

demo: setup
	@rm -rf build/demo
	$(BIN)/ocelot generate examples/frame.c -f frame_kind -o build/demo/test_frame.c
	cat build/demo/test_frame.c
	$(CC) build/demo/test_frame.c -o build/demo/test_frame $$(pkg-config --cflags --libs check) -lm
	build/demo/test_frame

test: setup
	@scripts/system-packages.sh --for-tests
	$(BIN)/pytest --numprocesses auto

test-editors: setup
	scripts/install-neovim.sh build/neovim
	PATH="$(CURDIR)/build/neovim/bin:$$PATH" $(BIN)/pytest -m editor tests/editors

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
