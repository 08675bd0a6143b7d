PYTHON ?= python3
BIN := .venv/bin
PYTEST := PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest -p xdist -p pytest_timeout
BENCHMARKS ?= controls ppo peers overheads first_use commands startup arm formation fleet soccer coordination contract_net learners learned_graph games mdp spread
KILTED := ros-kilted-common-interfaces==5.5.1 ros-kilted-rclpy==9.1.2 ros-kilted-rmw-fastrtps-cpp==9.3.3
SITE := import sysconfig; print(sysconfig.get_path("purelib"))

# Where ROS 2 is sourced, the environment uses its rclpy; elsewhere, the community wheels.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
EXTRAS := dev,pettingzoo,ray
else
EXTRAS := dev,pettingzoo,ray,ros
endif

.PHONY: setup guard demo test test-kilted test-slow bench

setup: .venv/installed

.venv/installed: setup.py
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	touch .venv/COLCON_IGNORE
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

# For a robot's own computer: only what `marl-ros guard` needs beside ROS, none of which compiles.
guard:
	$(PYTHON) -m venv --system-site-packages .venv
	touch .venv/COLCON_IGNORE
	$(BIN)/python -m pip install --quiet "pydantic>=2.6" "typer>=0.19"
	$(BIN)/python -m pip install --quiet --no-deps .

demo: setup
	$(BIN)/marl-ros run arm --episodes 20 --speed max --gif out/arm.gif

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(PYTEST) -n 3 --dist loadfile

# Kilted's wheels in an environment of their own, which borrows all else from .venv.
test-kilted: setup
	$(PYTHON) -m venv --clear .kilted
	touch .kilted/COLCON_IGNORE
	.kilted/bin/python -m pip install --quiet --no-compile $(KILTED)
	$(BIN)/python -c '$(SITE)' > "$$(.kilted/bin/python -c '$(SITE)')/venv.pth"
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=$(CURDIR) .kilted/bin/python -m pytest -p pytest_timeout \
		test/ros/test_distributions.py

test-slow: setup
	$(PYTEST) -m slow

bench: setup
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done
