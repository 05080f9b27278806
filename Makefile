PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO_RUNS := $(foreach seed,0 1 2,checkpoints/demo/seed$(seed))

.PHONY: install demo test lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(DEMO_RUNS:%=%/run.json)
	$(BIN)/probe analyze fsa $(DEMO_RUNS) --out reports/demo

checkpoints/demo/seed%/run.json: | $(INSTALLED)
	$(BIN)/probe train --seed $* --out $(@D)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
