"""Take over in a fall: fold, go soft, and keep the head off the ground.

A servo pushes in proportion to its goal's lead over its position. So a goal that follows the
position makes any position servo soft, through any driver, and a small lead is a small torque.
"""

import numpy as np

from colbag.numeric import Floats
from colbag.pain.feeling import Feeling
from colbag.robots.anatomy import Anatomy, head_links
from colbag.robots.biped import Biped
from colbag.robots.kinematics import Kinematics

# Leads in rad, for a fall forwards, backwards and sideways. Found by a search in simulation.
_LEGS = np.array([[0.03, 0.03, -0.03], [-0.03, 0.03, -0.03], [-0.03, 0.03, 0.0]])
"""Of hip pitch, knee and ankle pitch."""
_LATE = np.zeros((3, 3))
_HIP_ROLL = 0.0
_ARMS = np.array([-0.03, -0.03, 0.0])  # forwards, for a joint with the whole arm as its lever
_NECK = 0.4
_NOD = np.array([-0.5, 0.5, 0.4])  # rad by which the head goes forwards
_FOLDING_TIME = 0.2  # s
_FARTHEST = 1.4  # rad


class FallReflex:
    def __init__(self, anatomy: Anatomy, legs: Biped | None) -> None:
        self._legs, self._joints = legs, anatomy.joints
        kinematics, model, names = Kinematics(anatomy), anatomy.model, anatomy.joints.names
        self._reaching, self._nodding = np.zeros((2, len(names)))
        for arm in anatomy.arms:
            levers = kinematics.point(anatomy.rest, arm.link, arm.tip)[1][arm.joints, 0]
            self._reaching[arm.joints] = levers / arm.reach
        head = head_links(anatomy)
        neck = [joint for joint in model.actuated if joint.child in head and joint.name in names]
        self._neck = np.isin(names, [joint.name for joint in neck])
        for joint in neck:
            self._nodding[names.index(joint.name)] = round(joint.axis[1])
        self._gripping = np.isin(np.arange(len(names)), anatomy.grippers)
        self._position, self.active = anatomy.rest, False

    def goal(self, feeling: Feeling, last_goal: Floats) -> Floats:
        """Return the next goal of a fall. Set ``active`` to False when that is over."""
        position = feeling.position
        if not self.active:
            self._begin(feeling)
        lead = self._lead if feeling.time - self._began < _FOLDING_TIME else self._late
        lead = lead * (np.abs(position - self._start) < _FARTHEST)
        lead = np.where(self._neck, np.clip(self._tucked - position, -_NECK, _NECK), lead)
        moved, self._position = position - self._position, position  # it goes on until the next
        return np.where(self._gripping, last_goal, position + moved * ~self._neck + lead)

    def _begin(self, feeling: Feeling) -> None:
        assert feeling.fall
        x, y = np.array(feeling.fall[:2]) / max(np.hypot(*feeling.fall[:2]), 1e-9)
        kinds = np.array([max(x, 0), max(-x, 0), y]) ** 2
        self._lead = self._late = self._reaching * (kinds @ _ARMS)
        if self._legs:
            self._lead, self._late = (
                self._legs.pose(np.tile([0.0, _HIP_ROLL * y, *kinds @ t, 0.0], (2, 1)), self._lead)
                for t in (_LEGS, _LATE)
            )
        self._tucked = np.clip(
            self._nodding * (kinds @ _NOD), self._joints.lower, self._joints.upper
        )
        self._began, self._start = feeling.time, feeling.position
        self._position, self.active = feeling.position, True
