# Every target sets up what it needs in .venv. With a ROS 2 sourced it uses that, not the wheels.
# A sourced ROS works with one Python only. The wheels follow .python-version, if that is here.
first_that_runs = $(shell for python in $2; do \
  $$python -c '$1' 2>/dev/null && echo $$python && exit; done; echo python3)
ifndef PYTHON
  ifdef ROS_DISTRO
    PYTHON := $(call first_that_runs,import rclpy.impl.implementation_singleton,python3 /usr/bin/python3)
  else
    PYTHON := $(call first_that_runs,pass,python$(shell cat .python-version))
  endif
endif
VENV := .venv
BIN := $(VENV)/bin
LEROBOT := $(VENV)/lerobot
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
FLAVOUR := $(or $(ROS_DISTRO),wheels)

ifdef ROS_DISTRO
  # ROS's binaries were built against the system's NumPy, so that one stays.
  VENV_FLAGS := --system-site-packages
  PIP := $(BIN)/python -m pip install --quiet \
    "numpy==$(shell $(PYTHON) -c 'import numpy; print(numpy.__version__)' 2>/dev/null)"
  RUN_EXTRAS := web,servos,sim
else
  RUN_EXTRAS := ros
endif

.PHONY: run test setup lint bench bench-long docs test-lerobot bench-lerobot

run: $(VENV)/.run
	@$(BIN)/colbag humanoid $(ARGS)

test: $(VENV)/.all
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

setup: $(VENV)/.all

lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.all
	$(BIN)/python benchmarks/run.py $(ARGS)

bench-long: $(VENV)/.bench
	$(BIN)/python benchmarks/run.py --long $(ARGS)

# LeRobot gets an environment of its own, on Python 3.12. It brings rustypot, which has no wheel for
# 3.14, so the tests that need rustypot run there too.
test-lerobot: $(VENV)/.all
	integrations/lerobot/make_environment.sh $(LEROBOT) pybullet pytest pytest-timeout hypothesis
	$(LEROBOT)/bin/python -m pytest test/lerobot/test_rustypot.py
	LEROBOT_ENVIRONMENT=$(LEROBOT) $(BIN)/python -m pytest test/lerobot/test_commands.py $(ARGS)

bench-lerobot: $(VENV)/.$(FLAVOUR)
	integrations/lerobot/make_environment.sh $(LEROBOT) pybullet
	$(LEROBOT)/bin/python benchmarks/run.py lerobot $(ARGS)

docs: $(VENV)/.all
	$(BIN)/python tools/generate_reference.py

$(VENV)/.$(FLAVOUR):
	@$(PYTHON) tools/check_platform.py
	$(PYTHON) -m venv --clear $(VENV_FLAGS) $(VENV)
	@touch $@

$(VENV)/.run: $(VENV)/.$(FLAVOUR) setup.py constraints.txt
	$(PIP) --editable ".[$(RUN_EXTRAS)]"
	@touch $@

$(VENV)/.all: $(VENV)/.run requirements-dev.txt
	$(PIP) --editable ".[$(RUN_EXTRAS),all,test]" --requirement requirements-dev.txt
	@touch $@

$(VENV)/.bench: $(VENV)/.all
	$(PIP) stable-baselines3 placo
	@touch $@
