"""What becomes of an outside controller's trajectory, judged as ros2_controllers judges it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from colbag.autonomy.messages import Decision
from colbag.autonomy.path import Path
from colbag.autonomy.settings import AdjusterSettings
from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.pain.feeling import HURT, Feeling
from colbag.robots.anatomy import Anatomy

Ending = Literal[
    "succeeded",
    "unknown_joint",
    "too_old",
    "refused",
    "beyond_limit",
    "path_tolerance",
    "goal_tolerance",
    "held_up",
    "cancelled",
    "preempted",
    "stopped",
]

_LOOK_PERIOD = 0.05  # s; a speed from a shorter time would be mostly the encoder's steps
_STOPPED = 0.1  # rad/s
_PROGRESS = 0.01  # rad


class Outcome(NamedTuple):
    ending: Ending
    text: str


@dataclass(frozen=True)
class Tolerances:
    """Position and speed, by joint. As in control_msgs, 0 is the default and -1 is none."""

    path: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    goal: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    time: float = 0.0
    """Seconds by which the end may be late; 0 is any."""


class Goal:
    """Compares a path's own timing with the robot. The arrays are in the order of ``names``."""

    def __init__(
        self, anatomy: Anatomy, settings: AdjusterSettings, path: Path, tolerances: Tolerances
    ) -> None:
        joints, self.path, self.names = anatomy.joints, path, list(path.ends)
        self.indices = indices = [joints.names.index(name) for name in self.names]
        self._radian, self._wanted = anatomy.radian[indices], np.array(list(path.ends.values()))
        self._end = np.clip(self._wanted, joints.lower[indices], joints.upper[indices])
        self._on_path = self._table(tolerances.path, (math.inf, math.inf))
        self._at_goal = self._table(tolerances.goal, (settings.goal_tolerance, _STOPPED))
        if tolerances.time < 0 and tolerances.time != -1:
            raise ColbagError("trajectory refused: goal_time_tolerance is negative")
        self._latest = path.duration + tolerances.time if tolerances.time > 0 else math.inf
        self._stall_time = settings.stall_time
        self.elapsed = self._progress_at = 0.0
        self.desired: Floats = self._end
        self.actual: Floats = np.full(len(indices), np.nan)
        self.pain = ""
        """What last hurt on the way."""
        self._start = self._hurt_at = self._clock = self._looked_at = -math.inf
        self._nearest = np.full(len(indices), np.inf)

    def _table(
        self, given: Mapping[str, tuple[float, float]], usual: tuple[float, float]
    ) -> Floats:
        table: Floats = np.array(usual)[:, None] * self._radian
        for name, pair in given.items():
            if name not in self.names:
                raise ColbagError(f"trajectory refused: it has a tolerance for {name}, and no path")
            if not all(value >= 0 or value == -1 for value in pair):
                raise ColbagError(f"trajectory refused: a tolerance of {name} is not 0, -1 or more")
            for row, value in enumerate(pair):
                if value:
                    table[row, self.names.index(name)] = math.inf if value == -1 else value
        return table

    def update(self, feeling: Feeling, decision: Decision, sent: bool) -> Outcome | None:
        """Take a sample. ``sent`` says that the servos have been sent to the path's end."""
        if decision.source in ("stumble", "fall"):
            return Outcome("held_up", decision.reason)
        if feeling.summary & HURT:
            self.pain, self._hurt_at = decision.reason, feeling.time
        if self._start == -math.inf:
            self._start = feeling.time
        step = feeling.time - self._looked_at
        if step < _LOOK_PERIOD or not self.path.begun:
            return None
        self._looked_at, self.elapsed = feeling.time, feeling.time - self._start
        before = self.actual, self.desired
        self.actual = feeling.position[self.indices]
        self.desired = self.path.at(self.elapsed)[self.indices]
        speed, desired_speed = (self.actual - before[0]) / step, (self.desired - before[1]) / step
        if self.elapsed < self.path.duration:
            errors = np.abs([self.actual - self.desired, speed - desired_speed])
            if excess := self._excess(errors, self._on_path):
                return self.fail("path_tolerance", f"off the path: {excess}")
        errors = np.abs([self.actual - self._end, np.nan_to_num(speed, nan=np.inf)])
        excess = self._excess(errors, self._at_goal)
        if not excess and (sent or self.path.ended) and not feeling.summary & HURT:
            return self._arrived()
        if self._progresses(errors[0]):
            self._progress_at = self.elapsed
        if self.elapsed > self._latest:
            return self.fail("goal_tolerance", f"not there in time: {excess or 'it was slowed'}")
        if self.elapsed - self._progress_at > self._stall_time:
            return self.fail("goal_tolerance", f"it gets no further: {excess or decision.reason}")
        return None

    def _progresses(self, distance: Floats) -> bool:
        nearer = distance < self._nearest - _PROGRESS * self._radian
        self._nearest[nearer] = distance[nearer]
        clock, self._clock = self._clock, min(self.path.clock, self.path.duration)
        return bool(nearer.any()) or self._clock > clock

    def _excess(self, errors: Floats, tolerances: Floats) -> str:
        for row, j in np.argwhere(errors > tolerances)[:1]:
            what = f"the {('position', 'speed')[row]} of {self.names[j]}"
            return f"{what} is off by {errors[row, j]:.3f}, and {tolerances[row, j]:.3g} is allowed"
        return ""

    def _arrived(self) -> Outcome:
        for j in np.flatnonzero(np.abs(self._wanted - self._end) > self._at_goal[0])[:1]:
            limit = f"{self.names[j]} stopped at its limit of {self._end[j]:.3f}"
            return Outcome("beyond_limit", f"{limit}, short of {self._wanted[j]:.3f}")
        return self.end("succeeded", "reached the goal")

    def fail(self, ending: Ending, text: str) -> Outcome:
        """Blame pain where it has hurt since the robot last got further, or just before."""
        if self._hurt_at >= self._start + self._progress_at - self._stall_time:
            return Outcome("held_up", f"held up by pain ({self.pain}); {text}")
        return self.end(ending, text)

    def end(self, ending: Ending, text: str) -> Outcome:
        return Outcome(
            ending, f"{text}, after pain on the way ({self.pain})" if self.pain else text
        )
