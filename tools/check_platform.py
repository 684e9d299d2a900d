"""Say at once, before anything is installed, if this machine cannot run ``make``."""

import os
import platform
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec


def sourced_ros_problem(version):
    try:
        import_module("rclpy.impl.implementation_singleton")
    except ImportError:
        return (
            "ROS 2 is sourced, but Python " + version + " cannot import its rclpy. "
            "Name the Python that it was built for: make PYTHON=/path/to/python3"
        )
    return None


def wheels_problem(version):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return (
            "The ROS 2 wheels exist for Linux on x86-64, and this is "
            + " ".join([platform.system(), "on", platform.machine()])
            + ". Install ROS 2 and source it."
        )
    if sys.version_info >= (3, 15):
        return (
            "The ROS 2 wheels have no build for Python " + version + ". Install Python 3.14 "
            "beside it; make finds it as python3.14, or by make PYTHON=/path/to/python3.14"
        )
    return None


def problem():
    version = platform.python_version()
    python = tuple(sys.version_info[:2])
    if python < (3, 10):
        return "colbag needs Python 3.10 or newer, not " + version + ". Try make PYTHON=python3.14"
    if find_spec("ensurepip") is None:
        return "This Python cannot make environments. On Debian or Ubuntu, install python3-venv."
    trouble = (
        sourced_ros_problem(version) if os.environ.get("ROS_DISTRO") else wheels_problem(version)
    )
    if trouble:
        return trouble
    if python > (3, 11):
        if shutil.which("g++") is None:
            return "PyBullet has no wheel for Python " + version + "; install g++ to compile it."
        print("PyBullet has no wheel for this Python. Compiling it takes some minutes, once.")
    return None


sys.exit(problem())
