"""The usual legs of a humanoid, by what each joint does, whatever its name and direction."""

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy

HIP_YAW, HIP_ROLL, HIP_PITCH, KNEE, ANKLE_PITCH, ANKLE_ROLL = range(6)

_AXES = "zxyyyx"
_ALIGNED = 0.95  # cosine between a joint's axis and the body's


class Biped:
    """Angles have a row for each leg, the left first, and turn about the root's axes (REP 103)."""

    def __init__(self, anatomy: Anatomy) -> None:
        links = anatomy.model.links
        self.feet = sorted(anatomy.feet, key=lambda foot: -links[foot].pose[1, 3])
        if len(self.feet) != 2:
            raise ColbagError(f"that takes a robot on two feet, and this one has {len(self.feet)}")
        self._turns = np.array([_turns(anatomy, foot) for foot in self.feet])
        self._others = 1 - np.abs(self._turns).sum(axis=(0, 1))
        name = anatomy.joints.names[np.abs(self._turns[0, HIP_PITCH]).argmax()]
        hip = next(joint for joint in anatomy.model.actuated if joint.name == name)
        left, right = (links[foot].pose[:3, 3] for foot in self.feet)
        self.leg_length = float(links[hip.child].pose[2, 3] - left[2])
        self.half_width = float(left[1] - right[1]) / 2

    def angles(self, pose: Floats) -> Floats:
        return np.asarray(self._turns @ pose)

    def pose(self, angles: Floats, others: Floats) -> Floats:
        """Return the pose with these legs, and the other joints of another pose."""
        return np.asarray(np.tensordot(angles, self._turns) + self._others * others)


def biped_of(anatomy: Anatomy) -> Biped | None:
    """Return None for a robot that has no such legs."""
    try:
        return Biped(anatomy)
    except ColbagError:
        return None


def level_leg(
    lean: float = 0.0, bend: float = 0.0, back: float = 0.0, hike: float = 0.0, yaw: float = 0.0
) -> tuple[float, ...]:
    """Return the angles of a leg whose sole stays level, unless its hip is hiked."""
    return yaw, lean + hike, back - bend, 2 * bend, -back - bend, -lean


def _turns(anatomy: Anatomy, foot: str) -> Floats:
    """Return for each of a leg's six angles the joints' shares of it."""
    names = anatomy.joints.names
    chain = [joint for joint in anatomy.model.path_to(foot) if joint.name in names]
    axes = ["xyz"[np.abs(j.axis).argmax()] * int(np.abs(j.axis).max() > _ALIGNED) for j in chain]
    if (sorted(axes[:3]), axes[3:4], sorted(axes[4:])) != (list("xyz"), ["y"], list("xy")):
        raise ColbagError(
            "that takes legs with a hip of three joints, a knee and an ankle of two, along the "
            f"body's axes; the leg of {foot} has {', '.join(joint.name for joint in chain)}"
        )
    turns = np.zeros((len(_AXES), len(names)))
    for row, (axis, first) in enumerate(zip(_AXES, (0, 0, 0, 3, 4, 4), strict=True)):
        joint = chain[axes.index(axis, first)]
        turns[row, names.index(joint.name)] = np.sign(joint.axis["xyz".index(axis)])
    return turns
