PYTHON ?= python3
RUN := .venv/bin/python -m
PYTEST := $(RUN) pytest -n auto --dist worksteal -rs
READY := .venv/.ready

.PHONY: paper figures setup test test-slow test-wheel lint benchmark docs docs-images pins

paper: $(READY)  ## the six figures of Rae, Sollich and Coolen
	$(RUN) snakemake paper

figures: $(READY)  ## every figure, and the gallery
	$(RUN) snakemake gallery

setup: $(READY)  ## only create .venv

test: $(READY)
	$(PYTEST) -m "not slow and not wheel"

test-slow: $(READY)
	$(PYTEST) -m slow

test-wheel: $(READY)  ## install the wheel afresh, and follow the tutorial
	$(RUN) pytest -m wheel

lint: $(READY)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	.venv/bin/lint-imports
	.venv/bin/snakefmt --check Snakefile workflow

benchmark: $(READY)
	.venv/bin/python benchmarks/run.py

docs: $(READY)  ## the schema and the reference pages, from the code
	$(RUN) learndyn.figures.spec.reference

docs-images: $(READY)  ## the pictures of the manual's examples
	.venv/bin/python docs/draw_examples.py

pins:  ## resolve requirements.txt again; needs uv
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make pins" pyproject.toml -o requirements.txt

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "learndyn needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(RUN) pip install --quiet -r requirements.txt
	$(RUN) pip install --quiet --no-deps --editable .
	touch $@
