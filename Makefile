PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO_RUNS := $(foreach seed,0 1 2,checkpoints/demo/seed$(seed))

.PHONY: install demo test lint reports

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

reports: $(INSTALLED)
	for study in paperno frank-petty weight-decay open-questions; do \
		[ ! -f reports/$$study/results.csv ] || $(BIN)/probe sweep $$study --report-only || exit; \
	done
