PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin
INSTALLED := .venv/.installed-$(EXTRAS)

.PHONY: install demo reference test lint check-pr pages

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(if $(EXTRAS),[$(EXTRAS)])'
	touch $@

demo: install
	$(BIN)/bench demo

# FLAGS may hold --suite NAME and --set model=NAME.
reference:
	$(MAKE) install EXTRAS=kv-ivf
	$(BIN)/bench baselines --reference $(FLAGS)

# One thread each: the tests run side by side, and threads that spin on a busy core slow them all.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --durations 10

# Needs EXTRAS=ci,kv-ivf,text-ivf,mem0,kvpress, and actionlint on PATH.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	actionlint
	$(BIN)/zizmor --offline .github

# What the workflows run. BASE and HEAD come from the environment, and stay data.
check-pr: install
	$(BIN)/bench check-pr --base "$$BASE" --head "$${HEAD:-HEAD}" --baselines _baselines

# The first build has ten minutes for the quick baselines. A later one adds the rest.
BASELINES ?= --quick --minutes 10
pages: install
	mkdir -p _baselines
	$(BIN)/bench baselines --keep-going $(if $(GITHUB_ACTIONS),--format github) $(BASELINES)
	$(BIN)/bench site build --keep-going --submissions submissions --submissions _baselines \
		--published "$${SITE_URL:-_site}"
