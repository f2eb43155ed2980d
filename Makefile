PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# A strict editable install lets mypy and editors see the three folders as one package. It links
# each file, so it is repeated whenever the list of files changes.
FILES := $(shell find tuners evaluation experiments -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
EDITABLE := --config-settings editable_mode=strict

.PHONY: demo test test-mealpy lint benchmark install

demo: $(VENV)/run-$(FILES)
	$(BIN)/svmtune compare --tuners ga,pso,eda,random,grid,default --budget 250 --repeats 1 --out results/demo

test: $(VENV)/dev-$(FILES)
	$(BIN)/python -c 'import svmtune.evaluation as evaluation; evaluation.compile_engine()'
	$(BIN)/pytest -n auto

# mealpy holds NumPy at 1.26.0, so its recipe is tested in an environment of its own.
test-mealpy:
	$(PYTHON) -m venv $(VENV)/mealpy
	$(VENV)/mealpy/bin/pip install --quiet . mealpy pytest
	$(VENV)/mealpy/bin/pytest tests/tuners/test_recipes.py

lint: $(VENV)/dev-$(FILES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/run-$(FILES)
	$(BIN)/python benchmarks/engine.py $(DATA)

install: $(VENV)/dev-$(FILES)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/run-$(FILES): pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e . $(EDITABLE)
	touch $@

$(VENV)/dev-$(FILES): pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e '.[dev]' $(EDITABLE)
	touch $@ $(VENV)/run-$(FILES)
