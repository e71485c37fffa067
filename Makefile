PYTHON ?= python3
# A pytest marker expression. `make test TESTS=` runs the slow tests too.
TESTS = not slow
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install repro test lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "stickgen needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# DVC needs git, which an unpacked archive lacks.
.git:
	git init --quiet

repro: install | .git
	.venv/bin/dvc repro
	@printf '\nThe report is reports/index.html. Make a first GIF with:\n\n'
	@printf '  .venv/bin/stickgen generate "a person waves" --model models/small/sft --seconds 4 --out wave.gif\n'

test: install
	.venv/bin/pytest --numprocesses 2 --dist loadgroup -m "$(TESTS)"

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
