PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# On Linux these keep freed memory in the process. Otherwise each large tensor is mapped afresh, and
# the notebooks spend much of their time in page faults.
KEEP_MEMORY := MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=1000000000
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(KEEP_MEMORY) "$(BIN)/pytest" -rs
READER := .venv/.reader
LECTURER := .venv/.lecturer
DEVELOPER := .venv/.developer
# This file marks a .venv that make created and in which no install has succeeded yet.
UNFINISHED := .venv/.unfinished
DESCRIBE := -c "import os, sys; print('Python', sys.version.split()[0], 'from', os.path.realpath(sys.base_prefix))"
# These settings keep nbgrader's menus and server extensions, if it is installed, out of JupyterLab.
LAB := JUPYTER_CONFIG_PATH="$(CURDIR)/scripts/lab/settings$${JUPYTER_CONFIG_PATH:+:$$JUPYTER_CONFIG_PATH}" \
	"$(BIN)/jupyter-lab" --notebook-dir=.

LOWEST ?= build/lowest
LOWEST_TOOLS = $(shell grep -hE '^(choix|hypothesis|ipykernel|preflibtools|pytest)==' requirements*.txt)
LOWEST_TESTS = lib $(wildcard $(patsubst lib/robustbook/%,tests/%,$(wildcard lib/robustbook/*/))) \
	tests/nn tests/test_devices.py tests/release/test_names.py tests/release/test_stored_files.py
# Three tests need a peer. Three use Adam under the meta device, where an old Adam cannot count its
# steps. One compares with a stored run, whose dropout another torch draws differently. The last has a
# network that pads by reflection in float16, which an old torch cannot run.
LOWEST_LEFT_OUT = foolbox or gudhi or autoattack \
	or made_on_the_default_device or estimator_keeps_to_its_device \
	or (keep_to_their_device and carlini_wagner) or interrupted_run_goes_on_from_its_second_epoch \
	or test_random_graphs_in_every_dtype_and_at_every_scale[21]

# Notebooks run in their own folders, so a relative path must be resolved here.
ifneq ($(ROBUSTBOOK_DATA),)
override export ROBUSTBOOK_DATA := $(shell $(PYTHON) -c \
	"import os, sys; print(os.path.abspath(os.path.expanduser(sys.argv[1])))" "$(ROBUSTBOOK_DATA)")
endif

.PHONY: help book serve lab edit test test-site test-install test-lowest refresh course repository
.PHONY: problems grade contest notebooks checkpoints results bench environment

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

book: $(READER) ## Build the site into _build/html from the saved outputs
	rm -rf _build
	"$(BIN)/jupyter-book" build . --warningiserror --keep-going --quiet

serve: book ## Build the site and serve it at http://localhost:8000
	"$(BIN)/python" -m http.server 8000 --bind 127.0.0.1 --directory _build/html

# The settings show Markdown pages as they read, and switch off the MyST extension.
lab: $(READER) ## Open your own copies of the notebooks, kept in workbook/, in JupyterLab
	"$(BIN)/python" -m scripts.lab --out workbook
	$(LAB) --FileContentsManager.preferred_dir=workbook \
		--LabApp.default_url=/lab/tree/workbook/start.md \
		--LabApp.app_settings_dir=scripts/lab/settings $(ARGS)

edit: $(READER) ## Open the book's sources in JupyterLab, to write a page
	$(LAB) --FileContentsManager.preferred_dir=book $(ARGS)

test: $(DEVELOPER) ## Lint, check types, run the tests and every notebook; PAGE=... runs only those notebooks
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
ifeq ($(PAGE),)
	"$(BIN)/mypy"
	$(PYTEST) --nbval-lax --nbval-current-env -n auto --maxprocesses 4 --dist loadfile
else
	pages=$$("$(BIN)/python" -m scripts.site.pages "$(PAGE)") && $(PYTEST) --nbval-lax --nbval-current-env $$pages
endif

test-site: $(DEVELOPER) book ## Lint the site's scripts, then visit it and JupyterLab; needs npm and Chromium
	cd scripts/javascript && npm ci && npm run check
	$(PYTEST) -m browser tests/site

test-install: $(DEVELOPER) ## Install the package elsewhere and run pages there; try a fork's edits
	$(PYTEST) -m install tests/install

test-lowest: ## Test the library on the lowest versions that pyproject.toml allows; needs Python 3.11
	$(PYTHON) -m venv "$(LOWEST)"
	"$(LOWEST)/bin/python" -m pip install --quiet uv==0.13.15
	"$(LOWEST)/bin/uv" pip install --quiet --python "$(LOWEST)" --upgrade --resolution lowest-direct \
		-r pyproject.toml -e . $(LOWEST_TOOLS)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$(LOWEST)/bin/python" -m pytest -rfEs \
		-k "not ($(LOWEST_LEFT_OUT))" $(LOWEST_TESTS) $(ARGS)

refresh: $(READER) ## Run the notebooks (or PAGE=...), save their outputs, rewrite the scorecard
	"$(BIN)/python" -m scripts.site.refresh "$(PAGE)"

course: $(READER) ## Write build/course/student and build/course/instructor; CHAPTERS="1 2" picks some
	"$(BIN)/python" -m scripts.course --chapters "$(CHAPTERS)"

problems: $(LECTURER) ## Write the problem sets for SEED=... into build/problems
	$(if $(SEED),,$(error Give this year's seed, a whole number: make problems SEED=2027))
	"$(BIN)/python" -m scripts.grading problems --seed "$(SEED)" $(ARGS)

# The shell reads FROM from its environment, so the folder's name may hold quotation marks.
grade: $(LECTURER) ## Grade the submissions in FROM=... into marks/; SET=1-rankings picks one set
	$(if $(FROM),,$(error Give the folder of submissions: make grade SET=1-rankings FROM=folder))
	"$(BIN)/python" -m scripts.grading grade "$$FROM" --set "$(SET)" $(if $(SEED),--seed "$(SEED)") $(ARGS)

contest: $(READER) ## Run the final contest of attacks and defences; its options go in ARGS=...
	"$(BIN)/python" -m scripts.contest $(ARGS)

notebooks: $(READER) ## Write build/notebooks, the plain notebooks that the Colab button opens
	"$(BIN)/python" -m scripts.plain

repository: $(READER) ## Point the buttons and the notebooks' first cells to URL=...
	$(if $(filter undefined,$(origin URL)),$(error Give the address: make repository URL=https://HOST/OWNER/NAME))
	"$(BIN)/python" -m scripts.site.repository "$(URL)"

checkpoints: $(READER) ## Train the shipped networks that are missing or out of date
	"$(BIN)/python" -m scripts.training.checkpoints $(ARGS)

results: $(READER) ## Run the long experiments whose stored tables are missing or out of date
	"$(BIN)/python" -m scripts.experiments.results $(ARGS)

bench: $(DEVELOPER) ## Time the library beside its peers
	"$(BIN)/python" -m scripts.benchmarks.bench $(ARGS)

# Only an unfinished .venv is ever emptied, and only to change its Python. Any other keeps the
# Python that it has, and a PYTHON=... that disagrees with it is refused rather than ignored.
environment:
	@test -n "$$(ls -A .venv 2> /dev/null)" || { mkdir -p .venv && touch $(UNFINISHED); }
	@set -e; \
	if [ ! -e $(UNFINISHED) ] && [ "$(origin PYTHON)" = file ]; then exit 0; fi; \
	wanted=$$($(PYTHON) $(DESCRIBE)); \
	found=$$("$(BIN)/python" $(DESCRIBE) 2> /dev/null || echo "no Python that runs"); \
	if [ -e $(UNFINISHED) ]; then \
		echo "Setting up .venv with $$wanted"; \
		[ "$$found" = "$$wanted" ] || rm -rf .venv/*; \
		$(PYTHON) -m venv .venv; \
	elif [ "$$found" != "$$wanted" ]; then \
		echo ".venv has $$found, but PYTHON is $$wanted." >&2; \
		echo "Leave out PYTHON to use .venv as it is, or delete .venv to start again." >&2; \
		exit 1; \
	fi

# A .venv that a reader made with another tool may have no pip.
$(READER): requirements.txt pyproject.toml | environment
	"$(BIN)/python" -m ensurepip > /dev/null
	"$(BIN)/python" -m pip install --quiet -r requirements.txt
	rm -f $(UNFINISHED)
	touch $@

$(LECTURER): requirements-course.txt $(READER)
	"$(BIN)/python" -m pip install --quiet -r requirements-course.txt
	touch $@

$(DEVELOPER): requirements-dev.txt $(LECTURER)
	"$(BIN)/python" -m pip install --quiet -r requirements-dev.txt
	touch $@
