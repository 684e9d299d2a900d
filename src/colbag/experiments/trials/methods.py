"""What may stand between an owner's goals and the servos."""

from typing import Literal, NamedTuple

import numpy as np

from colbag.autonomy.guard import Guard, GuardedRobot
from colbag.experiments.trials.stage import Stage
from colbag.numeric import Floats
from colbag.pain.calibration import Calibration
from colbag.pain.sensor import PainSensor
from colbag.robots.interface import Reading, Robot

METHODS = ("none", "limit", "stop", "paper", "default")


class Limit(NamedTuple):
    """A share of full drive: the servos' effort limit, or the error at which a goal is cut."""

    kind: Literal["effort", "goal"]
    share: float


class Bare:
    """The stage's robot, with whatever is wrong with its sensors."""

    simulated = True

    def __init__(self, stage: Stage) -> None:
        self._stage, self._robot = stage, stage.robot
        self.joints, self.setup = stage.robot.joints, stage.robot.setup

    @property
    def goal(self) -> Floats:
        return self._robot.goal

    def read(self) -> Reading:
        self._reading = self._robot.read()
        self._reading.effort += self._stage.sensor_offset
        return self._reading

    def enable(self) -> None:
        self._robot.enable()
        self.read()

    def command(self, position: Floats) -> None:
        self._robot.command(position)

    def hold(self) -> None:
        self._robot.hold()

    def close(self) -> None:
        self._robot.close()


class Limited(Bare):
    def __init__(self, stage: Stage, limit: Limit) -> None:
        super().__init__(stage)
        self._limit = limit

    def enable(self) -> None:
        super().enable()
        if self._limit.kind == "effort":
            self._robot.servos.state["duty_limit"] = self._limit.share

    def command(self, position: Floats) -> None:
        if self._limit.kind == "goal":  # as LeRobot's max_relative_target
            reach, at = self._limit.share / self._robot.servos.state["gain"], self._reading.position
            position = np.clip(position, at - reach, at + reach)
        super().command(position)


class Limp(Bare):
    """Switches torque off when the guard foresees a fall."""

    def command(self, position: Floats) -> None:
        if self._stage.told() == "fall":
            self._robot.release()
        super().command(position)


class Stopping(Bare):
    """Stays where it is for as long as ``default``'s sensor hurts."""

    def __init__(self, stage: Stage, calibration: Calibration) -> None:
        super().__init__(stage)
        self._sensor, self.hurts = PainSensor(stage.anatomy, calibration=calibration), False

    def read(self) -> Reading:
        reading, hurt = super().read(), self.hurts
        self.hurts = self._sensor.feel(reading).pain
        if self.hurts and not hurt:
            super().command(reading.position)
        return reading

    def command(self, position: Floats) -> None:
        if not self.hurts:
            super().command(position)


def control(
    method: str, stage: Stage, calibration: Calibration | None, limit: Limit | None
) -> Robot:
    """Return what the owner commands, and let the stage hear what it says."""
    if method == "none":
        return Bare(stage)
    if method == "limit":
        assert limit
        return Limited(stage, limit)
    assert calibration
    if method == "stop":
        stopping = Stopping(stage, calibration)
        stage.hurts = lambda: stopping.hurts
        return stopping
    guard = Guard(stage.anatomy, calibration, "paper" if method == "paper" else "default")
    guarded = GuardedRobot((Limp if method == "limp" else Bare)(stage), guard)
    stage.hurts = lambda: guarded.feeling is None or guarded.feeling.pain
    stage.told = lambda: guard.decision.source
    return guarded
