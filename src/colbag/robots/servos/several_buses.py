"""One robot whose servos hang on several buses."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.robots.interface import CALIBRATION_ONLY, Joints, Reading
from colbag.robots.servos.robot import ServoRobot

_LIMITS = ("lower", "upper", "max_speed", "max_effort", "max_temperature")
_SIGNALS = ("position", "velocity", "effort", "temperature", "voltage")


class SeveralBuses:
    """The buses are read one after the other. A fault on one stops them all."""

    def __init__(self, parts: Sequence[ServoRobot], order: Sequence[str]) -> None:
        """``order`` holds the joints' names, and may hold more."""
        self.parts = parts
        names = sorted((name for part in parts for name in part.joints.names), key=order.index)
        self._rows = [[names.index(name) for name in part.joints.names] for part in parts]
        limits = {key: self._join(getattr(part.joints, key) for part in parts) for key in _LIMITS}
        grippers = tuple(name for part in parts for name in part.joints.grippers)
        self.joints = Joints(tuple(names), **limits, grippers=grippers)
        self.control_rate = 1 / sum(1 / part.control_rate for part in parts)
        halves = [part.setup.partition(CALIBRATION_ONLY)[::2] for part in parts]
        self.setup = CALIBRATION_ONLY.join(map(" ".join, zip(*halves, strict=True)))

    def _join(self, arrays: Iterable[Floats]) -> Floats:
        whole = np.empty(sum(map(len, self._rows)))
        for rows, array in zip(self._rows, arrays, strict=True):
            whole[rows] = array
        return whole

    @property
    def goal(self) -> Floats:
        return self._join(part.goal for part in self.parts)

    def read(self) -> Reading:
        readings = [part.read() for part in self.parts]
        faults = {joint: cause for one in readings for joint, cause in one.faults.items()}
        if faults:
            self.hold()
        signals = {key: self._join(getattr(one, key) for one in readings) for key in _SIGNALS}
        return Reading(readings[0].time, **signals, faults=faults, imu=None)

    def enable(self) -> None:
        for part in self.parts:
            part.check_fitness()
        try:
            for part in self.parts:
                part.power_up()
        except ColbagError:
            self.hold()
            raise

    def command(self, position: Floats) -> None:
        for part, rows in zip(self.parts, self._rows, strict=True):
            part.command(position[rows])

    def hold(self) -> None:
        self._each(ServoRobot.hold)

    def release(self) -> None:
        self._each(ServoRobot.release)

    def close(self) -> None:
        self._each(ServoRobot.close)

    def _each(self, action: Callable[[ServoRobot], None]) -> None:
        with ExitStack() as stack:  # one that fails must not keep it from the others
            for part in self.parts:
                stack.callback(action, part)
