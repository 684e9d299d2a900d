"""A small gait for a biped: sinusoids that lean, lift, stride and turn, with no feedback.

It is an ordinary controller, and knows nothing of the guard.
"""

import math

import numpy as np

from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.biped import Biped, level_leg
from colbag.robots.model import GRAVITY

TOP_SPEED = 0.1  # m/s
TOP_TURN = 0.3  # rad/s

# Found by a search on colbag's humanoid and on SigmaBan, both unguarded. Angles are in rad.
_PERIOD = 3.78  # of two steps, in units of √(leg length / g)
_SWAY = 0.337  # how far the hips lean over, in half widths of the stance
_SWAY_LEAD, _LIFT, _HIP_HIKE, _CROUCH = 0.171, 0.283, 0.093, 0.068
_STRIDE, _TWIST = 1.084, 1.245  # times what geometry asks for; soles slip, and servos lag


class Gait:
    """``step`` turns a wanted speed into the next pose. Arms and head stay at rest."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._legs, self._rest = Biped(anatomy), anatomy.rest
        self.period = _PERIOD * math.sqrt(self._legs.leg_length / GRAVITY)
        self.stop()

    def stop(self) -> None:
        """Stand at once."""
        self._phase = self._size = 0.0
        self._pace = np.zeros(2)

    @property
    def standing(self) -> bool:
        return self._size == 0

    def step(self, forward: float, turn: float, seconds: float) -> Floats:
        """Take a speed (m/s) and a turning rate (rad/s, to the left), and let some time pass."""
        legs, tops = self._legs, np.array([TOP_SPEED, TOP_TURN])
        wanted, change = np.clip([forward, turn], -tops, tops), seconds / self.period
        self._pace += np.clip(wanted - self._pace, -tops * change, tops * change)
        walks = wanted.any() or self._pace.any()
        self._size = size = min(max(self._size + (change if walks else -change), 0.0), 1.0)
        self._phase = phase = (self._phase + 2 * math.pi * change) % (2 * math.pi) * (size > 0)
        lean = _SWAY * legs.half_width / legs.leg_length * min(2 * size, 1.0)
        lean *= math.sin(phase + _SWAY_LEAD)
        # Each leg sweeps twice its amplitude, twice in a period.
        stride, twist = self._pace * self.period / 4 * (_STRIDE / legs.leg_length, _TWIST)
        angles = []
        for side in (1, -1):
            swing, sweep = side * math.sin(phase), side * math.cos(phase)
            bend = size * (_CROUCH + _LIFT * max(swing, 0) ** 2)
            hike = size * side * _HIP_HIKE * min(swing, 0) ** 2
            angles.append(level_leg(lean, bend, stride * sweep, hike, -twist * sweep))
        return legs.pose(np.array(angles), self._rest)
