# Every target sets up what it needs in $(VENV). That sees the system's packages, so an installed torch is
# reused; pass VENV=path to use an environment of your own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust -type f)
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo test lint memcheck bench

demo: $(VENV)/.sgn-fast-built $(VENV)/.sgn-fast-demo
	$(BIN)/python examples/demo.py $(if $(GRAPH),"$(GRAPH)")

test: $(VENV)/.sgn-fast-built $(VENV)/.sgn-fast-test
	cargo test --locked
	$(BIN)/python -m pytest

lint: $(VENV)/.sgn-fast-built $(VENV)/.sgn-fast-test $(VENV)/.sgn-fast-lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -m mypy.stubtest --concise --mypy-config-file pyproject.toml sgn_fast._native

memcheck:
	cargo build --locked --profile test --example fuzz-core
	valgrind --quiet --error-exitcode=1 target/debug/examples/fuzz-core graph 10
	valgrind --quiet --error-exitcode=1 target/debug/examples/fuzz-core search 20

bench: $(VENV)/.sgn-fast-built $(VENV)/.sgn-fast-bench
	cargo bench
	$(BIN)/python benches/plot_scaling.py

$(VENV)/.sgn-fast-pip:
	test -x $(BIN)/python || $(PYTHON) -m venv --system-site-packages $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/.sgn-fast-built: $(SOURCES) $(VENV)/.sgn-fast-pip
	$(PIP) --editable .
	touch $@

# One of pyproject.toml's dependency groups.
$(VENV)/.sgn-fast-%: pyproject.toml $(VENV)/.sgn-fast-pip
	$(PIP) --group $*
	touch $@
