PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-versions lint doc bench

demo: .venv/has-demo
	MPLBACKEND=Agg $(BIN)/python examples/plot_a_first_study.py

test: .venv/has-test
	$(BIN)/python -m pytest --numprocesses=auto --dist=worksteal

# The tests on the oldest versions that pyproject.toml allows, and on the newest.
test-versions: test-lowest-direct test-highest

# imbalanced-learn holds scikit-learn back, so it is tested with the oldest versions.
test-lowest-direct: EXTRAS := ,samplers

test-%: .venv/has-versions
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv-$*
	$(BIN)/uv pip install --quiet --python .venv-$* --resolution $* --editable ".[test$(EXTRAS)]"
	.venv-$*/bin/python -m pytest --numprocesses=auto --dist=worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

doc: .venv/has-doc
	$(BIN)/sphinx-build -W --keep-going -b html doc doc/_build/html

bench: .venv/has-all
	$(BIN)/python -m benchmarks.workflow
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.storage
	$(BIN)/python -m benchmarks.scale

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
