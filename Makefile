# PYTHON is any Python 3. It only installs uv, which finds or downloads the one in .python-version.
PYTHON ?= python3
UV_VERSION := 0.14.1
UV := .uv/$(UV_VERSION)/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --compile-bytecode --constraints constraints.txt --python
# Idle BLAS and OpenMP threads would spin on the other worker's core.
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2
RANDOMIZED := -k "fuzz or properties"
# The Forest baseline's filters have wheels for no later version.
FOREST_PYTHON := 3.11

.PHONY: paint demo test test-slow fuzz lint pins reference fixtures installs bench-setup bench papers

paint: .venv/installed
	$(BIN)/mottle paint

demo: .venv/installed
	$(BIN)/mottle demo

test: .venv/installed-dev
	$(PYTEST) --dist loadfile -m "not slow"

# The tests marked `slow`, then the quick suite's fuzzing and property tests five times as long.
test-slow: .venv/installed-dev
	$(PYTEST) --dist loadfile -m slow
	$(PYTEST) -m "not slow" $(RANDOMIZED) --thorough 5

# The fuzzing and property tests, for longer and with a cap on each input's time and memory.
fuzz: .venv/installed-dev
	$(PYTEST) $(RANDOMIZED) --thorough 40 --seed $(or $(SEED),1)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the latest release of every dependency that pyproject.toml allows, for all platforms.
pins: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal --upgrade --no-annotate \
		--custom-compile-command "make pins" --output-file constraints.txt

reference: .venv/installed-dev
	$(BIN)/python scripts/reference.py

# After a format's version has risen.
fixtures: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python scripts/fixtures.py

# Installs a wheel and the last commit in clean environments, and uses each. ONLY names some.
installs: .venv/installed
	PATH="$(CURDIR)/$(dir $(UV)):$$PATH" $(BIN)/python scripts/installs.py $(ONLY)

bench-setup: .venv/installed-bench .venv/forest/installed

# With DATA=DIR, on the public data in DIR; without, on synthetic data alone.
bench: bench-setup
	PYTHONPATH=benchmarks $(BIN)/python -m races
	$(BIN)/python benchmarks/segmentation.py $(if $(DATA),--data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/ceilings.py --data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/mosaics.py --data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/presets.py --data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/streaming.py --data "$(DATA)")
	$(BIN)/python benchmarks/painting.py $(if $(DATA),--data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/comparing.py --data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/handwriting.py --data "$(DATA)")
	$(if $(DATA),$(BIN)/python benchmarks/matching.py --data "$(DATA)")
	$(BIN)/python benchmarks/association.py $(if $(DATA),--data "$(DATA)")
	$(BIN)/python benchmarks/learning.py $(if $(DATA),--data "$(DATA)")
	$(BIN)/python benchmarks/linkage.py

# Rewrites the tables and figures of docs/papers.md; needs Yosys. Without DATA, only those that need none.
papers: .venv/installed-hardware
	PYTHONPATH=benchmarks $(BIN)/python -m papers $(if $(DATA),--data "$(DATA)")

# Run outside the checkout, where pyenv would look for the version in .python-version.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.uv/$(UV_VERSION)"
	$(@D)/python -m pip install --quiet --only-binary :all: uv==$(UV_VERSION)

# --seed adds pip, which the error for a missing extra tells the user to run.
.venv/installed: pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv
	$(INSTALL) .venv --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) .venv --editable ".[$*]"
	touch $@

.venv/forest/installed: benchmarks/forest-requirements.txt .venv/installed
	$(UV) venv --quiet --clear --no-project --python $(FOREST_PYTHON) $(@D)
	$(UV) pip install --quiet --no-config --python $(@D) --requirements $<
	touch $@
