"""Take over in a fall: go soft, and keep the head off the ground.

A servo pushes in proportion to its goal's lead over its position. So a goal that follows the
position makes any position servo soft, through any driver, and a small lead is a small torque.
"""

import numpy as np

from colbag.numeric import Floats
from colbag.pain.feeling import Feeling
from colbag.robots.anatomy import Anatomy, head_links
from colbag.robots.biped import ANKLE_PITCH, KNEE, Biped

# Leads in rad, from searches in simulation. Reaching out or crouching deeply strained gears more.
_LEGS, _ARMS, _NECK = 0.06, 0.02, 0.45  # the most with which each holds its pose
_KNEES = 0.1  # fold in a fall to the side
_ANKLES = 0.4  # stretch in a fall forwards, so that the toes do not catch the weight
_FOLDING_TIME = 0.3  # s
_SINKING_TIME = 1.0  # s after it has landed
_NOD = 0.6  # rad by which the head turns away from a fall forwards or backwards


class FallReflex:
    def __init__(self, anatomy: Anatomy, legs: Biped | None) -> None:
        self._legs, self._joints, names = legs, anatomy.joints, anatomy.joints.names
        self._spring, self._nodding = np.full(len(names), _ARMS), np.zeros(len(names))
        self._spring[anatomy.legs], self._grippers = _LEGS, anatomy.grippers
        head = head_links(anatomy)
        for joint in anatomy.model.actuated:
            if joint.child in head and joint.name in names:
                j = names.index(joint.name)
                self._spring[j], self._nodding[j] = _NECK, round(joint.axis[1])
        self._position = self._pose = anatomy.rest
        self.active = False

    def goal(self, feeling: Feeling, last_goal: Floats) -> Floats | None:
        """Return the next goal of a fall, or None once the robot has sunk to rest."""
        position = feeling.position
        if not self.active:
            self._begin(feeling)
        if feeling.fall:
            self._falling_at = feeling.time
        elif feeling.time - self._falling_at > _SINKING_TIME:
            return None
        else:  # no limb is left to prop the body up
            self._pose = np.where(self._spring < _NECK, position, self._pose)
        lead = np.clip(self._pose - position, -self._spring, self._spring)
        if feeling.time - self._began < _FOLDING_TIME:
            lead = np.where(self._folding, self._folding, lead)
            self._pose = np.where(self._folding, position, self._pose)
        moved, self._position = position - self._position, position  # and goes on until the next
        goal = position + moved * (self._spring < _NECK) + lead
        goal[self._grippers] = last_goal[self._grippers]
        return np.asarray(goal)

    def _begin(self, feeling: Feeling) -> None:
        assert feeling.fall
        x, y = np.array(feeling.fall[:2]) / max(np.hypot(*feeling.fall[:2]), 1e-9)

        self._folding: Floats = np.zeros(len(self._spring))
        if self._legs:
            angles = np.zeros((2, 6))
            angles[:, ANKLE_PITCH], angles[:, KNEE] = _ANKLES * max(x, 0) ** 2, _KNEES * y**2
            # A fold that is weaker than the spring is left to the spring.
            self._folding = self._legs.pose(angles * (angles > _LEGS), self._folding)
        tucked = np.clip(-self._nodding * _NOD * x * abs(x), self._joints.lower, self._joints.upper)
        self._pose = np.where(self._nodding, tucked, feeling.position)
        self._began, self._position, self.active = feeling.time, feeling.position, True
