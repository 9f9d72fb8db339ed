PYTHON ?= python3
BIN := .venv/bin
CPU_TORCH := torch==2.13.0+cpu
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: demo test test-slow lint bench docs

demo: .venv/installed
	$(BIN)/mtlab compare -o runs/demo

test: lint
	$(BIN)/pytest -n auto --dist loadfile

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

# make bench DATA=folder QUICK=1
bench: .venv/installed
	PATH="$$PATH:$(CURDIR)/$(BIN)"; for script in commands targets; do \
	    $(BIN)/python benchmarks/$$script.py $(DATA) $(if $(QUICK),--quick) || exit; \
	done

# The pages are copied with their folders, so that links work both in a clone and on the site.
docs: .venv/installed-docs
	$(BIN)/python docs/reference.py
	rm -rf build/manual
	mkdir -p build/manual
	cp -R README.md CHANGELOG.md LICENSE corpora docs build/manual
	$(BIN)/mkdocs build --strict

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# On Linux, PyPI's torch brings gigabytes of CUDA, so without a GPU the CPU build goes in first:
# from a wheel that pip has locally, or else from PyTorch's own index.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	    $(BIN)/pip install -q --no-deps --no-index $(CPU_TORCH) 2>/dev/null \
	    || $(BIN)/pip install -q --no-deps --index-url $(TORCH_CPU_INDEX) $(CPU_TORCH); \
	fi
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q mtlab
	touch $@

.venv/installed-docs: .venv/installed
	$(BIN)/pip install -q -e '.[docs]'
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	$(BIN)/pip install -q -e '.[kenlm]' || echo "kenlm does not build here, so its tests are skipped."
	touch $@
