PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test simulations test-versions lint doc bench

demo: .venv/has-demo
	MPLBACKEND=Agg $(BIN)/python examples/plot_a_first_study.py

# imbalanced-learn and skl2onnx hold scikit-learn back, so the tests that use them have
# an environment of their own.
NEIGHBOURS := tests/neighbours doc/guide/export.rst
PYTEST := -m pytest --numprocesses=auto --dist=worksteal $(addprefix --ignore=,$(NEIGHBOURS))

test: .venv/has-test .venv-neighbours/has-all
	$(BIN)/python $(PYTEST) -m "not simulation"
	.venv-neighbours/bin/python -m pytest $(NEIGHBOURS)

# The tests that check a rate over many samples.
simulations: .venv/has-test
	$(BIN)/python $(PYTEST) -m simulation

.venv-neighbours/has-all: pyproject.toml
	$(PYTHON) -m venv .venv-neighbours
	.venv-neighbours/bin/python -m pip install --quiet --editable ".[neighbours]"
	touch $@

# The tests on the oldest versions that pyproject.toml allows, and on the newest.
test-versions: test-lowest-direct test-highest

test-%: .venv/has-versions
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv-$*
	$(BIN)/uv pip install --quiet --python .venv-$* --resolution $* --editable ".[test]"
	.venv-$*/bin/python $(PYTEST)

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
