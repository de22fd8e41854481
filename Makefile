PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.installed .venv/.kernels
	$(BIN)/footfall demo

# Idle threads of one process must not spin on the core that the other needs.
test: .venv/.installed-dev .venv/.kernels
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Over an hour. Each script can be run alone, and sweep.py --help shows how to run a part of it.
bench: .venv/.installed-bench .venv/.kernels
	$(BIN)/python benchmarks/sweep.py --cold
	for script in $(filter-out %/sweep.py,$(wildcard benchmarks/[a-z]*.py)); do \
		echo "== $$script"; $(BIN)/python $$script || exit; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "footfall needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev .venv/.installed-bench: .venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ .venv/.installed

# Numba's cache does not notice a change to a helper in another file.
.venv/.kernels: $(shell grep -rl --include='*.py' '^@inner' src) | $(BIN)/python
	@find src -name '*.nb[ci]' -delete
	@touch $@
