"""Checks of readings and goals, which the drivers and the guard share."""

import math
from dataclasses import replace

import numpy as np

from colbag.numeric import Floats
from colbag.robots.interface import Joints, Reading

HORIZON = 0.1  # s of motion that a goal may lie ahead of the measured position

_NAMED = 4  # joints for each cause, so that the cause stays in sight
_OUTSIDE_LIMITS = 0.1  # rad that a joint may rest beyond its limits when it is enabled
_IMPOSSIBLE = 2 * math.pi  # rad beyond them. Within that, a driver may only count turns otherwise.


class PositionScreen:
    """Turns a position that no joint can have, such as one in ticks, into a fault and NaN.

    Believed, it would be felt as a huge load, and would be the pose that the robot is told to hold.
    """

    def __init__(self, joints: Joints) -> None:
        self._names = np.array(joints.names)
        self._lowest, self._highest = joints.lower - _IMPOSSIBLE, joints.upper + _IMPOSSIBLE
        self._surely_sound = max(float(np.minimum(-self._lowest, self._highest).min()), 0.0) ** 2

    def screen(self, reading: Reading) -> Reading:
        position = reading.position
        if position.dot(position) < self._surely_sound:  # one quick test for all
            return reading
        impossible = (position < self._lowest) | (position > self._highest)
        if not impossible.any():
            return reading
        cause = "reads far outside its limits; check its offset and unit"
        faults = dict.fromkeys(self._names[impossible].tolist(), cause) | reading.faults
        return replace(reading, position=np.where(impossible, np.nan, position), faults=faults)


def within_reach(goal: Floats, position: Floats, joints: Joints) -> Floats:
    """Bring a goal within the limits, and so near that a dead driver leaves no long motion."""
    reach = HORIZON * joints.max_speed
    goal = np.minimum(np.maximum(goal, joints.lower), joints.upper)  # clip() is slower
    return np.asarray(np.minimum(np.maximum(goal, position - reach), position + reach))


def unreadable(joints: Joints, time: float, cause: str) -> Reading:
    """Return the reading of a robot that cannot be read."""
    nan = np.full((5, len(joints.names)), np.nan)
    return Reading(time, nan[0], nan[1], nan[2], nan[3], nan[4], dict.fromkeys(joints.names, cause))


def reading_problems(reading: Reading, joints: Joints) -> list[str]:
    """Return all in a reading that forbids enabling the robot."""
    problems = [describe_faults(reading.faults)] if reading.faults else []
    beyond = np.maximum(joints.lower - reading.position, reading.position - joints.upper)
    problems += [
        f"{joints.names[j]} reads {reading.position[j]:.2f} rad, outside its limits; move it back "
        "by hand, or check its offset and unit"
        for j in np.flatnonzero(beyond > _OUTSIDE_LIMITS)
    ]
    return problems


def describe_faults(faults: dict[str, str]) -> str:
    """Name each cause once."""
    joints: dict[str, list[str]] = {}
    for joint, cause in faults.items():
        joints.setdefault(cause, []).append(joint)
    return "; ".join(f"{_some_of(names)}: {cause}" for cause, names in joints.items())


def _some_of(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
