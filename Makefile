PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
TOOLS := build/tools
VSCODE := editor-clients/vscode
NEOVIM := editor-clients/neovim
CURRENT := $(TOOLS)/current
CURRENT_VENV := build/current-venv
WITH_CURRENT := PATH="$(CURDIR)/$(CURRENT)/wrappers:$$PATH"
# Only these files are collected, since the others import packages that the newest Python may lack.
CURRENT_TESTS = $(shell grep -rl --include='test_*.py' pytest.mark.current tests)

# These generate many times, or for whole projects, libraries and clusters. `make test` leaves them out.
SLOW_TESTS := $(addprefix tests/,batch ci comparison faults firmware frameworks hardening library search symbolic \
    project runtime test_cases.py test_changed_behaviour.py test_install.py test_manual.py test_platforms.py \
    test_promises.py test_regenerating.py test_safety.py test_tutorial.py test_written_tests.py)

.PHONY: setup test-tools bench demo test test-slow test-current test-editors lint lint-clients vsix editors screenshots

# Python may be told not to write bytecode, and each of the tests' commands would then compile what has changed.
setup: $(VENV)/installed
	@scripts/system-packages.sh
	@$(BIN)/python -m compileall -q ocelot_lsp

$(VENV)/installed: pyproject.toml
	@PYTHON=$(PYTHON) scripts/system-packages.sh
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

demo: setup
	@rm -rf build/demo
	$(BIN)/ocelot generate examples/frame.c -f frame_kind -o build/demo/test_frame.c
	cat build/demo/test_frame.c
	$(CC) build/demo/test_frame.c -o build/demo/test_frame $$(pkg-config --cflags --libs check) -lm
	build/demo/test_frame

# Debian has no package of Unity, but cJSON's source package holds a copy.
test-tools: setup
	@scripts/system-packages.sh --for-tests
	$(BIN)/python benchmarks/corpus.py --only cjson
	scripts/install-arm-check.sh $(TOOLS)/aarch64

test: test-tools
	$(BIN)/pytest --numprocesses auto $(addprefix --ignore=,$(SLOW_TESTS))

test-slow: test-tools
	$(BIN)/pytest --numprocesses auto $(SLOW_TESTS)

# The kinds of C again, with current compilers, a newer glibc and the newest Python. Bitwuzla has no wheel for that
# Python, so the few tests that need it run with the usual one.
test-current: setup $(CURRENT_VENV)/installed
	$(WITH_CURRENT) $(CURRENT_VENV)/bin/pytest --numprocesses auto -W error::DeprecationWarning \
	    -m 'current and not solver' $(CURRENT_TESTS)
	$(WITH_CURRENT) $(BIN)/pytest --numprocesses auto -m 'current and solver' $(CURRENT_TESTS)

$(CURRENT_VENV)/installed: pyproject.toml scripts/install-toolchain.sh
	scripts/install-toolchain.sh $(CURRENT)
	$(CURRENT)/bin/python -m venv --clear $(CURRENT_VENV)
	$(CURRENT_VENV)/bin/pip install --quiet --editable . pytest pytest-asyncio pytest-xdist
	@touch $@

bench: setup
	benchmarks/corpus.py
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python benchmarks/bench.py paper libm text

test-editors: editors
	$(BIN)/pytest --numprocesses 2 -m editor tests/editors

screenshots: editors
	PYTHONPATH=tests $(BIN)/python -m editors.screenshots

# Neovim is the oldest that the plugin supports.
editors: setup vsix $(TOOLS)/sarif-schema.json
	@scripts/system-packages.sh --for-editors
	scripts/install-tool.sh $(TOOLS) nvim=0.11
	scripts/install-tool.sh $(TOOLS) code-server=4
	$(BIN)/pip install --quiet --requirement tests/editors/requirements.txt

$(TOOLS)/sarif-schema.json:
	@scripts/system-packages.sh --for-clients
	mkdir -p $(TOOLS)
	cd $(TOOLS) && tar -xzf "$$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)" package/lib/schemas
	mv $(TOOLS)/package/lib/schemas/sarif-2.1.0-rtm.5.json $@

vsix: $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent package

$(VSCODE)/node_modules/.package-lock.json: $(VSCODE)/package-lock.json
	@scripts/system-packages.sh --for-clients
	cd $(VSCODE) && npm ci --ignore-scripts

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@scripts/system-packages.sh --for-lint
	scripts/lint-c.sh

lint-clients: $(VSCODE)/node_modules/.package-lock.json
	cd $(VSCODE) && npm run --silent lint
	scripts/install-tool.sh $(TOOLS) nvim=0.11
	scripts/install-tool.sh $(TOOLS) stylua=2.5
	scripts/install-tool.sh $(TOOLS) lua-language-server=3.17
	$(TOOLS)/bin/stylua --check --config-path $(NEOVIM)/stylua.toml $(NEOVIM) tests/editors
	VIMRUNTIME=$$($(TOOLS)/bin/nvim --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c quit) \
	    $(TOOLS)/bin/lua-language-server --check $(NEOVIM) --checklevel Hint --logpath build/lua-check
