"""Feel what a foot in the air runs into.

Calibration never lifts a foot, so each leg servo's own friction and inertia are learned from the
steps themselves. What is left of the leg's torques gives the forward or backward force on its
sole, as far as hip and knee agree. That hurts when it is well beyond the force of the steps before.
"""

import math
from typing import Any

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.pain import motion as m
from colbag.pain.judging import RELEASE
from colbag.robots import rigid_body as rb

# In weights of the robot.
_LEAST_KICK = 0.055
FIRST_STEPS = 0.08  # what a step is expected to feel, before any has been taken
_OVER_USUAL = 1.4
_KEPT = 0.8  # share of the usual force that outlasts a gentler step
_LONG_LEVER = 0.4  # share of the longest, from which a joint has a say
_FEATURES = (m.DRY, m.ENCODER_VELOCITY, m.ENCODER_ACCELERATION)
_RIDGE = (2.0, 2.0, 500.0)  # as if a few samples had shown nothing
_MEMORY = 2000  # samples


def new_servos(joints: int) -> Floats:
    """For each joint: the normal equations of its least squares, and then their solution."""
    return np.zeros((joints, len(_FEATURES) + 2, len(_FEATURES)))


@compiled
def explain(servo: Floats, motion: Floats, j: int, residual: float, learns: bool) -> float:
    """Return the external torque on a joint, given what its weight and motion leave."""
    count, weights = len(_FEATURES), servo[-1]
    external = residual
    for a in range(count):
        external -= weights[a] * motion[_FEATURES[a], j]
    for a in range(count * learns):  # one sweep of Gauss-Seidel
        x = motion[_FEATURES[a], j]
        servo[count, a] += x * residual - servo[count, a] / _MEMORY
        rest = servo[count, a]
        for b in range(count):
            servo[a, b] += x * motion[_FEATURES[b], j] - servo[a, b] / _MEMORY
            rest -= servo[a, b] * weights[b] * (a != b)
        weights[a] = rest / (servo[a, a] + _RIDGE[a])
    return float(external)


@compiled
def feel_foot(
    feet: Any, k: int, leg_of: Ints, tree: rb.Tree, work: Floats, external: Floats, stance: Any
) -> None:
    """Set a foot's ``kick``, in units of what hurts, and the joint that takes most of it."""
    foot = feet[k]
    if not foot.lifted:
        if foot.peak > 0 and not foot.has_struck:
            stance.usual_force = max(foot.peak, _KEPT * stance.usual_force)
        foot.peak = foot.force = foot.kick = 0.0
        foot.has_struck = False
        return
    jacobian = np.empty((len(external), 3))
    rb.locate(tree, work, foot.body, foot.sole.copy(), jacobian)
    longest = 0.0
    for j in range(len(external)):
        if leg_of[j] == k and abs(jacobian[j, 0]) > longest:
            longest, foot.worst = abs(jacobian[j, 0]), j
    way, force = np.sign(external[foot.worst] * jacobian[foot.worst, 0]), math.inf
    for j in range(len(external)):  # a scuff on the floor mostly loads the knee alone
        if leg_of[j] == k and abs(jacobian[j, 0]) >= _LONG_LEVER * longest:
            force = min(force, max(way * external[j] / jacobian[j, 0], 0.0))
    lasting, foot.force = min(force / stance.weight, foot.force), force / stance.weight
    kick = lasting / max(_LEAST_KICK, _OVER_USUAL * stance.usual_force)
    foot.kick = max(kick, 1.0) if kick > (RELEASE if foot.kick else 1.0) else 0.0
    foot.peak, foot.has_struck = max(foot.peak, lasting), foot.has_struck or foot.kick > 0
