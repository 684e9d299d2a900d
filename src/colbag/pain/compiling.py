"""Compile the detector on another core, while a robot that cannot use it yet calibrates.

It takes a process: Numba lets only one thread compile, and calibration has loops of its own.
"""

import subprocess
import sys

from colbag.numeric import is_cached
from colbag.pain import detector
from colbag.pain.stages import judge_live

_PROGRAM = "from colbag.pain.detector import warm_up; warm_up()"


class DetectorCompiler:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        if is_cached(judge_live):
            detector.warm_up()
        else:  # should it fail, ``finish`` compiles here and shows why
            command, nowhere = [sys.executable, "-c", _PROGRAM], subprocess.DEVNULL
            self._child = subprocess.Popen(command, stdout=nowhere, stderr=nowhere)
        self._cancelled = False

    def finish(self) -> None:
        """Wait until the detector is loaded. Any thread may call this."""
        if self._child:
            self._child.wait()
            if not self._cancelled:
                detector.warm_up()

    def cancel(self) -> None:
        self._cancelled = True
        if self._child:
            self._child.kill()
            self._child.wait()
