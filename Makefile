# Every target does its own set-up, in .venv. Those that start clusters need Linux: `initlab doctor` says what else.
PYTHON ?= python3
ifdef SUDO_UID
SHELL := ci/sudo-shell.sh
endif
BIN := .venv/bin
ARGS ?=

.PHONY: run test unit lint matrix test-long test-judge test-flips test-kind test-vm test-oldest bench docs lock chromium uidmap

run: .venv/.run
	$(BIN)/initlab run -m core $(ARGS)

# Most of a test on a real cluster is waiting, so a few files run side by side. Each test is named as it starts.
test: .venv/.dev chromium uidmap
	$(BIN)/pytest -v -m "not long" -n 3 --dist loadgroup $(ARGS)

unit: .venv/.dev
	$(BIN)/pytest -m "not real" $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every version on plain containerd, and each other runtime on its newest. CRIO_DIR replaces CRI-O's download.
# GUEST=1 runs it in the qemu guest.
matrix: $(addprefix matrix-,containerd containerd@1.6 containerd@2 cri-o docker)

RUN := $(if $(GUEST),PYTHONPATH=tests $(BIN)/python -m support.run_in_guest,$(BIN)/initlab run)
matrix-%: $(if $(GUEST),.venv/.dev,.venv/.run)
	$(RUN) --exact --runtime $* $(if $(filter cri-o,$*),$(CRIO_DIR:%=--runtime-dir %)) \
		--kube $$($(BIN)/python ci/matrix.py versions --runtime $* $(if $(filter-out containerd,$*),--newest)) $(ARGS)

test-long: .venv/.dev
	$(BIN)/pytest -m long --ignore tests/cases/test_no_flips.py --ignore tests/clusters --ignore tests/check $(ARGS)

# Harmed applications and their twins, for `check` to tell apart. SEED and PAIRS choose others.
test-judge: .venv/.dev
	$(BIN)/pytest -v -m long -n 8 --dist load tests/check/test_judge.py $(ARGS)

test-flips: .venv/.dev
	$(BIN)/pytest tests/cases/test_no_flips.py $(ARGS)

test-kind: .venv/.dev
	$(BIN)/pytest -v tests/clusters/test_kind.py $(ARGS)

test-vm: .venv/.dev
	$(BIN)/pytest -v tests/clusters/test_cgroup_v2.py $(ARGS)

# The lower bounds in pyproject.toml, in an environment of their own.
test-oldest: .venv/.dev chromium
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python .venv/oldest hypothesis markdown-it-py playwright
	.venv/oldest/bin/pytest -m "not real" -n 2 $(ARGS)
	.venv/oldest/bin/initlab run removed_init_not_rerun init_leaves_created_state --exact --out .venv/oldest/results

lock: .venv/.dev
	$(BIN)/uv pip compile --quiet --universal --extra dev --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" --output-file requirements-dev.txt pyproject.toml $(ARGS)

bench: .venv/.dev
	PYTHONPATH=tests $(BIN)/python bench/speed.py $(ARGS)
	$(BIN)/python bench/diagnose.py

docs: .venv/.run
	$(BIN)/python ci/docs.py

# These two are all that is installed outside the checkout and the cache. The tests of the HTML report need Chromium.
APT_INSTALL := apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends
chromium: .venv/.dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome || \
		if [ "$$(id -u)" = 0 ]; then $(APT_INSTALL) chromium; else $(BIN)/playwright install chromium; fi || \
		{ echo "Could not install Chromium. Install it with your package manager, and run this again." >&2; exit 1; }

# Root needs it only for the test that starts a node as an ordinary user.
uidmap:
	@command -v newuidmap || { [ "$$(id -u)" = 0 ] && $(APT_INSTALL) uidmap; } || \
		{ echo "Install the package uidmap, or on Fedora shadow-utils, and run this again." >&2; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml requirements-dev.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable '.[dev]'
	touch $@ .venv/.run
