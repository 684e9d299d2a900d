"""Say at once, before anything is installed, if this machine cannot run ``make``."""

import os
import platform
import shutil
import sys
from importlib.util import find_spec


def problem():
    version = platform.python_version()
    python = tuple(sys.version_info[:2])
    if python < (3, 10):
        return "colbag needs Python 3.10 or newer, not " + version + ". Try make PYTHON=python3.14"
    if find_spec("ensurepip") is None:
        return "This Python cannot make environments. On Debian or Ubuntu, install python3-venv."
    has_wheels = (sys.platform, platform.machine()) == ("linux", "x86_64") and python <= (3, 14)
    if not has_wheels and "ROS_DISTRO" not in os.environ:
        return (
            "The ROS 2 wheels exist for Linux on x86-64 with Python 3.10 to 3.14, and this is "
            + " ".join([platform.system(), platform.machine(), "with Python", version])
            + ". Choose another Python (make PYTHON=python3.14), or install ROS 2 and source it."
        )
    if python > (3, 11):
        if shutil.which("g++") is None:
            return "PyBullet has no wheel for Python " + version + "; install g++ to compile it."
        print("PyBullet has no wheel for this Python. Compiling it takes some minutes, once.")
    return None


sys.exit(problem())
