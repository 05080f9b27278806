# make.py does the work, so that it can be done where there is no make.
PYTHON ?= python3
TARGETS := install demo test oldest lint reports

.PHONY: $(TARGETS)

$(TARGETS):
	@$(PYTHON) make.py $@
