PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
CLIENTS ?= .venv-clients
AGILERL ?= .venv-agilerl
LOWEST ?= .venv-lowest
NEWEST ?= .venv-newest
# Versions to hold in those two, such as PIN=torch==2.13.0
PIN ?=
QUICK = -m "not slow"
BIN = $(VENV)/bin

# Python compiles only the few modules that are imported, which is far quicker than pip compiling all.
INSTALL = $(BIN)/pip install --disable-pip-version-check --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: train serve test test-quick soak calibrate test-cluster test-lowest test-newest test-windows test-arm lint docs tutorials baseline bench integrations check-install install

train: $(VENV)/.default  ## Train a Zombie Dice agent, and compare it with the bots
	$(BIN)/python train.py $(ARGS)

serve: $(VENV)/.web  ## Play in the browser
	$(BIN)/zenv serve $(ARGS)

test: lint  ## Everything that CI checks
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

test-quick: install  ## All tests but those that are marked as slow
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(QUICK) $(ARGS)

soak: install  ## Compare the engine with the reference rules in 450,000 games, on all cores
	$(BIN)/python -m tests.soak $(ARGS)

calibrate: install  ## Measure how often each interval and verdict is right, on all cores
	$(BIN)/python -m tests.calibration $(ARGS)

test-cluster: install  ## Contests on a two-node Ray cluster on loopback, joined in all three ways
	$(BIN)/pytest tests/contests/cluster_check.py $(ARGS)

test-lowest:  ## The quick tests, on the lowest versions that pyproject.toml allows
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) tests/lowest.py $(PIN) > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	ZENV_CACHE_DIR=$(abspath $(LOWEST))/cache $(LOWEST)/bin/pytest $(QUICK) $(ARGS)

test-newest:  ## The quick tests, on the newest
	$(PYTHON) -m venv $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --upgrade --upgrade-strategy eager --editable '.[dev]' $(PIN)
	ZENV_CACHE_DIR=$(abspath $(NEWEST))/cache $(NEWEST)/bin/pytest $(QUICK) $(ARGS)

test-windows:  ## The quick tests, a training with a resume, and the server, under Wine
	scripts/platforms/windows.sh $(ARGS)

test-arm:  ## The recorded games and a training, on 64-bit ARM under QEMU
	scripts/platforms/arm.sh $(ARGS)

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install  ## Rewrite the docs' generated tables, and the API reference
	$(BIN)/python -m tests.docs.tables
	$(BIN)/python -m tests.docs.reference

tutorials: install  ## Run the tutorials, and store their outputs
	$(BIN)/python -m tests.docs.tutorials $(ARGS)

baseline: install  ## Train the runs behind `zenv compare baseline` again; it needs an idle machine
	$(BIN)/python scripts/baseline.py $(ARGS)

bench: install $(PEERS)/.installed  ## Measure zenv and its peers side by side
	$(BIN)/python benchmarks/compare.py $(PEERS)/bin/python $(ARGS)

$(PEERS)/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

integrations: $(CLIENTS)/.installed $(AGILERL)/.installed  ## Train with RLlib, TorchRL, Tianshou, AgileRL and d3rlpy
	$(CLIENTS)/bin/pytest tests/test_examples.py tests/envs $(ARGS)
	$(CLIENTS)/bin/pytest tests/suite/test_checks.py -k 'check_with or render_modes' $(ARGS)
	$(AGILERL)/bin/pytest tests/test_examples.py -k 'agilerl or d3rlpy' $(ARGS)

$(AGILERL)/.installed: pyproject.toml examples/requirements-agilerl.txt
	$(PYTHON) -m venv $(AGILERL)
	$(AGILERL)/bin/pip install --quiet --requirement examples/requirements-agilerl.txt --editable .
	$(AGILERL)/bin/pip install --quiet --no-deps d3rlpy
	touch $@

$(CLIENTS)/.installed: pyproject.toml examples/requirements.txt
	$(PYTHON) -m venv $(CLIENTS)
	$(CLIENTS)/bin/pip install --quiet --requirement examples/requirements.txt --editable .
	touch $@

check-install: install  ## Install the last commit from its git URL into a clean environment, and use it
	ZENV_INSTALL_FROM=git $(BIN)/pytest tests/test_installing.py

install: $(VENV)/.installed  ## Everything, with the developers' tools

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "zenv needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.default: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing zenv and PyTorch into $(VENV), once"
	@$(INSTALL) --quiet --editable .
	@touch $@

$(VENV)/.web: pyproject.toml constraints.txt requirements-light.txt | $(VENV)/pyvenv.cfg
	@echo "Installing zenv and its server into $(VENV), once"
	@$(INSTALL) --quiet --requirement requirements-light.txt fastapi uvicorn
	@$(INSTALL) --quiet --no-deps --editable .
	@touch $@

$(VENV)/.installed: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing zenv and the developers' tools into $(VENV), once"
	@$(INSTALL) --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.default $(VENV)/.web
