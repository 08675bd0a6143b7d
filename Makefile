PYTHON ?= python3
BIN := .venv/bin
PYTEST := PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -p xdist -p pytest_timeout
BENCHMARKS ?= peers overheads commands startup arm formation soccer coordination contract_net learners learned_graph games mdp spread

# Where ROS 2 is sourced, the environment uses its rclpy; elsewhere, the community wheels.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
EXTRAS := dev,pettingzoo,ray
else
EXTRAS := dev,pettingzoo,ray,ros
endif

.PHONY: setup demo test test-slow bench

setup: .venv/installed

.venv/installed: setup.py
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	touch .venv/COLCON_IGNORE
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

demo: setup
	$(BIN)/marl-ros run arm --episodes 20 --speed max --gif out/arm.gif

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(PYTEST) -n 3 --dist loadfile

test-slow: setup
	$(PYTEST) -m slow

bench: setup
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done
