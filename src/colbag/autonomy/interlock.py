"""When a robot may move. Every command passes here, whatever the route and the driver."""

import math
import time
from collections.abc import Callable

import numpy as np

from colbag.autonomy.letting_down import SUSTAINABLE, Endurance, LettingDown
from colbag.errors import ColbagError
from colbag.method import Method
from colbag.numeric import Bools, Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.checks import (
    PositionScreen,
    describe_faults,
    reading_problems,
    unreadable,
    within_reach,
)
from colbag.robots.interface import TORQUE_IS_OFF, Reading, Robot, is_simulated

_EXIT_PERIOD = 0.01  # s between readings while the robot is let down at an exit
_CALLED_FOR = "the adjuster called for it: it has ended, or the pain sensor has failed"


def require_safe_method(method: Method, simulated: bool) -> None:
    """Refuse a method that could harm hardware."""
    if method == "paper" and not simulated:
        raise ColbagError("method paper lets the task outvote pain, so it runs in simulation only")


class Interlock:
    """Passes one adjuster's fresh commands to an enabled robot. Whatever stops it, stays.

    ``on_stop`` hears each reason after the robot has been told to hold. A command is fresh if it
    answers a sample that is at most ``timeout`` seconds old.
    """

    def __init__(
        self, robot: Robot, timeout: float, on_stop: Callable[[str], None] = lambda _: None
    ) -> None:
        self.robot = robot
        self.simulated = is_simulated(robot)
        self.enabled = False
        self.emergency = False
        self.reason = ""
        """Why the robot was stopped, until it is enabled again."""
        self._timeout, self._on_stop = timeout, on_stop
        self._adjuster = ""
        self._willing_at = self._enabled_at = -math.inf  # in the time of the samples
        self._refusal = ""
        self._reading = unreadable(robot.joints, 0.0, "not read yet")
        self._endurance, self._positions = Endurance(robot.joints), PositionScreen(robot.joints)
        self._letting_down: LettingDown | None = None
        self._holding = self._stands = self._lets_go = False
        self._may_sink = np.ones(len(robot.joints.names), bool)
        self._grippers = ~self._may_sink

    def know(self, anatomy: Anatomy) -> None:
        """Hear which joints must never be let down: a gripper would drop, and a leg fall."""
        self._may_sink[anatomy.legs] = self._may_sink[anatomy.grippers] = False
        self._grippers[anatomy.grippers], self._stands = True, anatomy.floating

    def sample(self) -> Reading:
        """Read the robot. A driver that fails gives a reading of NaN, with the cause."""
        try:
            return self.robot.read()
        except (ColbagError, OSError) as error:
            return unreadable(self.robot.joints, self._reading.time, f"the driver failed: {error}")

    def check(self, reading: Reading) -> Reading:
        """Take note of a sample. One with a fault or a gap stops the robot."""
        reading = self._positions.screen(reading)
        if not math.isfinite(reading.position.dot(reading.effort)):  # one quick test for all
            gaps = np.flatnonzero(~np.isfinite(reading.position + reading.effort))
            names = self.robot.joints.names
            lacking = {names[j]: "position or effort is missing or NaN" for j in gaps}
            reading.faults = lacking | reading.faults
        if reading.time < self._reading.time:
            self._enabled_at = -math.inf  # it was a time of the clock before
        self._reading = reading
        if reading.faults:
            self.stop(describe_faults(reading.faults))
        elif self._letting_down:
            self._sink(self._letting_down)
        elif self._holding and not self.emergency:
            spent = self._endurance.spent(reading) & self._may_sink
            if spent.any():
                self._let_down_unasked(spent)
        return reading

    @property
    def letting_down(self) -> bool:
        return self._letting_down is not None

    def release(self) -> None:
        """Let the robot down gently over the next samples, and then switch its torque off."""
        if self._stands:
            raise ColbagError("it would fall; hold it, and use `colbag servos check --release`")
        if not hasattr(self.robot, "release"):
            raise ColbagError("this back end cannot switch torque off")
        if self.emergency or self._reading.faults:
            raise ColbagError("; ".join(self.obstacles()))
        self._let_down("letting down, to switch torque off", lets_go=True)

    def _let_down_unasked(self, spent: Bools) -> None:
        names = ", ".join(np.array(self.robot.joints.names)[spent])
        try:
            self._let_down(f"letting down, since {names} cannot hold this pose for ever", False)
        except (ColbagError, OSError) as error:
            self._holding = False
            self._say(f"{names} cannot hold this pose for ever, and cannot be let down: {error}")

    def _let_down(self, reason: str, lets_go: bool) -> None:
        if not self.enabled:
            self.robot.enable()
        goal = getattr(self.robot, "goal", self._reading.position)
        self._letting_down = LettingDown(self.robot.joints, self._may_sink, goal, self._reading)
        self.enabled, self._holding, self._lets_go = False, False, lets_go
        self._say(reason)

    def _sink(self, letting_down: LettingDown) -> None:
        reading, joints = self._reading, self.robot.joints
        if (goal := letting_down.step(reading)) is not None:
            self._command(goal)
            return
        gripping = (np.abs(reading.effort) > SUSTAINABLE / 4 * joints.max_effort)[
            self._grippers
        ].any()
        release = getattr(self.robot, "release", None)
        if release and not self._stands and (self._lets_go or not gripping):
            self._letting_down = None
            try:
                release()
                self._say(f"let down, and {TORQUE_IS_OFF}")
            except (ColbagError, OSError) as error:
                self._say(f"let down, but {error}")
        else:
            self.stop("let down, and holding")

    def _say(self, reason: str) -> None:
        self.reason = reason
        self._on_stop(reason)

    def close(self, reason: str) -> None:
        """Leave the robot holding what it can hold for ever, and else let it down first."""
        robot, reading = self.robot, self._reading
        try:
            heavy = (
                np.abs(reading.effort) > SUSTAINABLE * robot.joints.max_effort
            ) & self._may_sink
            powered = (self.enabled or self._holding) and hasattr(robot, "release")
            if powered and heavy.any() and not (self.emergency or reading.faults or self.simulated):
                self._let_down_unasked(heavy)
            while self._letting_down:
                time.sleep(_EXIT_PERIOD)
                self.read()
            self.stop(reason)
        finally:
            robot.close()

    def read(self) -> Reading:
        """Take a sample, and check it."""
        return self.check(self.sample())

    def obstacles(self) -> list[str]:
        """Return all that keeps the robot from being enabled, as far as the last sample tells."""
        if self.emergency:
            return ["the emergency stop is latched"]
        problems = reading_problems(self._reading, self.robot.joints)
        if not (problems or self._is_fresh(self._willing_at)):
            unknown = "the adjuster is silent, or the pain sensor is silent or has a fault"
            problems.append(self._refusal or unknown)
        return problems

    def enable(self) -> None:
        """Let the robot move, or raise ColbagError with all that speaks against it."""
        if obstacles := self.obstacles():
            raise ColbagError("; ".join(obstacles))
        try:
            self.robot.enable()
        except (ColbagError, OSError) as error:
            self.enabled = False
            self.robot.hold()
            raise ColbagError(str(error)) from error
        self.enabled, self.reason, self._enabled_at = True, "", self._reading.time
        self._holding, self._letting_down = False, None

    def take_as_enabled(self, adjuster: str) -> None:
        """Pass on an adjuster's commands to a robot that its owner enables directly."""
        if not (self.emergency or self._letting_down):
            self.enabled, self.reason, self._adjuster = True, "", adjuster
            self._holding = False

    def is_rival(self, adjuster: str) -> bool:
        return self.enabled and adjuster != self._adjuster

    def obey(self, adjuster: str, stamp: float, goal: Floats | None, cause: str = "") -> bool:
        """Take a command, or with None a call to stop. Return whether it was a fresh command.

        ``cause`` says why the adjuster calls to stop, where that is known.
        """
        if self.is_rival(adjuster):
            if self.simulated:  # nothing can break, so a stray sender need not end the run
                return False
            self.stop("a second adjuster is sending commands")
        if goal is None:
            self._willing_at, self._refusal = -math.inf, cause
            if self.enabled:  # letting down needs neither the sensor nor the adjuster
                self.stop(cause or _CALLED_FOR)
            return False
        if not self._is_fresh(stamp):
            return False
        self._adjuster, self._willing_at, self._refusal = adjuster, stamp, ""
        if self.enabled and stamp > self._enabled_at:
            self._command(goal)
        return True

    def _command(self, goal: Floats) -> None:
        try:
            self.robot.command(within_reach(goal, self._reading.position, self.robot.joints))
        except (ColbagError, OSError) as error:
            self.stop(f"the driver failed: {error}")

    def _is_fresh(self, stamp: float) -> bool:
        return abs(self._reading.time - stamp) <= self._timeout

    def stop(self, reason: str) -> None:
        """Go to the safe state, until the next ``enable``."""
        if self.enabled or self._letting_down:
            self.enabled, self._holding, self._letting_down = False, True, None
            self.robot.hold()
            self._say(reason)

    def on_silence(self) -> None:
        """Hear from whoever keeps time that no fresh command has come for ``timeout``."""
        if self.enabled:
            self.stop("no commands from the adjuster")

    def emergency_stop(self) -> None:
        """Stop, and refuse to be enabled until ``release_emergency_stop``."""
        self.emergency = True
        self.stop("emergency stop")

    def release_emergency_stop(self) -> None:
        self.emergency = False
