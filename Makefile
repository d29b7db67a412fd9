# Each target first creates .venv from the pinned requirements, if it is missing or older than they.
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
PREFLIGHT := -I tools/course_runner/preflight.py

.PHONY: figures slides lab test bench

# Teaching mode, unless RUN_MODE is set.
figures: .venv/.installed
	$(VENV_PYTHON) run_all.py

slides: .venv/.installed
	$(VENV_PYTHON) run_all.py --slides-only

lab: .venv/.installed
	$(VENV_PYTHON) -m jupyterlab --notebook-dir=. notebooks/00_first_surrogate.ipynb

test: .venv/.installed
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy
	$(VENV_PYTHON) -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

bench: .venv/.installed
	$(VENV_PYTHON) -m pip install --quiet --constraint requirements.txt --editable ".[bench]"
	$(VENV_PYTHON) -m benchmarks

# A .venv that cannot take the packages is made anew, once $(PYTHON) is known to do better.
.venv/.installed: requirements.txt pyproject.toml
	@{ $(VENV_PYTHON) $(PREFLIGHT) && $(VENV_PYTHON) -m pip --version; } >/dev/null 2>&1 || \
		{ $(PYTHON) $(PREFLIGHT) && $(PYTHON) -m venv --clear .venv; }
	$(VENV_PYTHON) -m pip install --requirement requirements.txt --editable . || \
		{ echo "If the network is not the cause: rm -r .venv; make PYTHON=python3.11" >&2; exit 1; }
	touch $@
