"""Put down a foot that has hit something, and stand until the task has stopped walking.

Both legs are taken over at once and handed back at once, so neither falls out of step.
"""

import math

import numpy as np

from colbag.autonomy.limits import Situation
from colbag.numeric import Floats
from colbag.pain.feeling import PAIN
from colbag.robots import biped as b
from colbag.robots.anatomy import Anatomy
from colbag.robots.model import GRAVITY

_PUTTING_DOWN = 2.0  # in units of √(leg length / g)
_DRAWING_BACK = 0.04  # rad
_DRAWING_TIME = 0.4  # in those units
_SURE_AFTER = 0.025  # s of pain; a scuff is briefer, and must not end a walk
_TASK_STANDS = 0.05  # rad/s
_STANDS_AFTER = 0.5  # s
_HANDING_BACK = 1.0  # s, or as many as it has radians to go


class Footing:
    reason = "a foot has hit something, so the legs stand until the task stops walking"

    def __init__(self, anatomy: Anatomy, legs: b.Biped) -> None:
        self._legs, self._feet, self._joints = legs, anatomy.feet, anatomy.legs
        self._beat = math.sqrt(legs.leg_length / GRAVITY)
        self.let_go()

    def let_go(self) -> None:
        self._stumbled_in: Floats | None = None
        self._hurt_for = self._since = self._still_for = self._handed_back = 0.0

    @property
    def holds(self) -> bool:
        """Whether the task has yet to stop."""
        return self._stumbled_in is not None and self._still_for < _STANDS_AFTER

    def observe(self, situation: Situation) -> None:
        feeling, step = situation.feeling, situation.step
        if self._stumbled_in is None:
            hurts = feeling.summary & PAIN and feeling.posture == "stepping"
            self._hurt_for = self._hurt_for + step if hurts else 0.0
            if self._hurt_for > _SURE_AFTER:
                self._look_for_stumble(situation)
            return
        self._since += step
        if self.holds:
            walks = np.abs(situation.task_move[self._joints]).max() > _TASK_STANDS * step
            self._still_for = 0.0 if walks else self._still_for + step
        else:
            way = np.abs(self._legs.angles(situation.task_goal) - self._standing).max()
            self._handed_back += step / max(_HANDING_BACK, 2 * way)
            if self._handed_back > 1:
                self.let_go()

    def _look_for_stumble(self, situation: Situation) -> None:
        legs, feeling = self._legs, situation.feeling
        hurts = legs.angles((feeling.flags & PAIN).astype(float))
        for leg, foot in enumerate(legs.feet):
            if hurts[leg].any() and self._feet.index(foot) not in feeling.carrying:
                self._stumbled_in = legs.angles(situation.last_goal)
                pull = feeling.strain if feeling.external is None else feeling.external
                self._plan(self._stumbled_in, leg, legs.angles(feeling.position), legs.angles(pull))

    def _plan(self, goal: Floats, leg: int, position: Floats, pull: Floats) -> None:
        """Stand level on both feet, with the one that hit drawn back a little."""
        standing = goal.copy()
        behind = (position - goal)[leg, b.HIP_PITCH] - (position - goal)[leg, b.ANKLE_PITCH]
        back = behind / 2 + _DRAWING_BACK * np.sign(pull[leg, b.HIP_PITCH])
        self._drawn_back = np.zeros_like(goal)
        self._drawn_back[leg] = b.level_leg(back=back)
        standing[leg] += b.level_leg(bend=(goal[1 - leg, b.KNEE] - goal[leg, b.KNEE]) / 2)
        standing[:, b.ANKLE_ROLL] -= standing[:, b.ANKLE_ROLL].mean()
        standing[:, b.HIP_ROLL] = -standing[:, b.ANKLE_ROLL]
        self._standing = standing + self._drawn_back

    def restrict(self, situation: Situation, goal: Floats) -> Floats:
        if (start := self._stumbled_in) is None:
            return goal
        beats = (self._since + situation.step) / self._beat
        down, drawn = _eased(beats / _PUTTING_DOWN), min(beats / _DRAWING_TIME, 1.0)
        angles = start + down * (self._standing - start) + (drawn - down) * self._drawn_back
        angles += _eased(self._handed_back) * (self._legs.angles(situation.task_goal) - angles)
        return self._legs.pose(angles, goal)


def _eased(share: float) -> float:
    return (1 - math.cos(math.pi * min(share, 1.0))) / 2
