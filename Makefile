PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Whole guides, servers, kills and long histories.
LONG := tests/guides/test_guides.py tests/staging/test_pushdown.py tests/test_benchmarks.py \
	$(patsubst %,tests/flows/test_%.py,crashes dask feed_options large_loads model notify \
	runtime serve undo_harvests upgrades)

.PHONY: drill run bench test test-long quick lint docs pins

run: $(INSTALLED)
	$(BIN)/crossduck load examples
	@echo
	@echo 'Try: $(BIN)/crossduck sql "SELECT doi, published_year, title FROM works"'

test: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(LONG:%=--ignore=%) $(ARGS)

test-long: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(LONG) $(ARGS)

quick: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not slow" $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy crossduck benchmarks
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m crossduck.outputs.dictionary > docs/data-dictionary.md

# make bench DATA=folder WORKS=500000 SCENARIOS="peers layouts"; ARGS=--help lists the scenarios.
bench: $(INSTALLED)
	@$(BIN)/python -m benchmarks.run $(if $(DATA),--data "$(DATA)") \
		$(if $(WORKS),--works $(WORKS)) $(ARGS) $(SCENARIOS)

drill: $(INSTALLED)
	$(BIN)/python -m tests.kill_drill $(if $(DATA),--data "$(DATA)") $(ARGS)

pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.txt

$(INSTALLED): pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@
