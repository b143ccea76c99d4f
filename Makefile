PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# Lessons run in notebooks/, where a relative path would mean another folder.
ifneq ($(filter-out /% ~%,$(firstword $(CSCL_DATA))),)
override CSCL_DATA := $(CURDIR)/$(CSCL_DATA)
export CSCL_DATA
endif

.PHONY: lab install test test-browser test-gpu bench lint notebooks docs results

lab: $(READY)
	$(BIN)/cscl data fetch || echo "Going on without the downloads: the lessons also run offline."
	$(BIN)/cscl lab

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@

test: $(READY)
	$(BIN)/pytest --nbval-lax --nbval-current-env

test-browser: $(READY)
	$(BIN)/pytest tests/browser

# Installs nothing, so that it runs on a server with no network: in .venv, or else in $(PYTHON).
test-gpu: RUN = $(if $(wildcard $(READY)),$(BIN)/python,$(PYTHON))
test-gpu:
	$(RUN) -c "import sys, torch; sys.exit(0 if torch.accelerator.is_available() else 'No GPU here.')"
	$(RUN) -m pytest tests/gpu
	$(RUN) -m benchmarks --store matching functions steps
	$(RUN) -m cscl ablate speed --steps 50

bench: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m benchmarks $(SUITES)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python scripts/run_lessons.py

docs: $(READY)
	$(BIN)/cscl figures
	$(BIN)/python -m scripts.write_docs

# Needs Omniglot, CIFAR-100 and the hub.
results: $(READY)
	$(BIN)/python scripts/store_results.py
	$(BIN)/python scripts/store_figures.py
	$(BIN)/python scripts/store_tokens.py
	$(BIN)/python -m scripts.measure_learner
	$(BIN)/python -m scripts.handwriting > scripts/handwriting.json
	$(MAKE) docs
