PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-serving lint bench bench-memory bench-scaling gpu-check

run: .venv/installed
	$(BIN)/kedro run

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-serving: .venv/installed
	$(PYTHON) -m venv --clear .venv/serving
	.venv/serving/bin/pip install --quiet --constraint constraints.txt ./serving
	.venv/serving/bin/robust-qa --version
	test $$(du -sk .venv/serving | cut -f1) -lt 341796  # 350 MB
	ROBUST_QA_SMALL_PYTHON=.venv/serving/bin/python $(BIN)/pytest tests/commands/test_serving_install.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	@$(BIN)/python benchmarks/answering.py $(QUESTIONS)
	@$(BIN)/python benchmarks/speed.py

bench-memory: .venv/installed
	@$(BIN)/python benchmarks/memory.py

bench-scaling: .venv/installed
	@$(BIN)/python benchmarks/scaling.py

# Offline, in whichever Python has torch, transformers, numpy and pytest.
gpu-check:
	$(PYTHON) -c "import torch; assert torch.cuda.is_available(), 'torch sees no CUDA GPU'"
	PYTHONPATH=src $(PYTHON) -m pytest --noconftest tests/model/test_gpu.py
	PYTHONPATH=src $(PYTHON) benchmarks/speed.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
