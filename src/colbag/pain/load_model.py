"""Second stage: explain the robot's own load, and leave the external torque.

effort = rigid-body dynamics (with a URDF) or a series in the joint angles (without one)
         + offset + friction, which grows with the load + rotor inertia − external torque

The gap between goal and position is no input. A PWM servo's effort is nearly that gap, so a model
that knew it would explain every contact away.
"""

import math
from typing import NamedTuple

import numpy as np

from colbag.numeric import Floats, compiled
from colbag.pain import motion as m
from colbag.robots.rigid_body import Tree, inverse_dynamics, is_stance_joint, place, remove_stance

_FORGETTING = 0.7  # s over which a load that friction could be hiding is no longer believed
_STICKING = 0.04  # s without sliding, over which a joint comes to count as stuck

# Rows of what the gearboxes remember.
_STUCK, _LAST = range(2)


class LoadModel(NamedTuple):
    tree: Tree
    own: Floats
    """Each joint's weights for the features of its motion."""
    pose: Floats
    """For each of ``pose_features``, a row of weights. Empty with a URDF."""


def new_gearboxes(joints: int) -> Floats:
    return np.zeros((2, joints))


@compiled
def pose_features(position: Floats, features: Floats) -> None:
    """Write the sine and cosine of each angle, and of its sums with the next one and two.

    Gravity on a chain of parallel axes is a sum of such terms.
    """
    count = len(position)
    for j in range(count):
        sine, cosine = math.sin(position[j]), math.cos(position[j])
        features[6 * j : 6 * j + 6] = 0.0
        features[6 * j], features[6 * j + 1] = sine, cosine
        for back in range(1, min(j, 2) + 1):
            shorter = 6 * (j - 1) + 2 * (back - 1)
            s, c = features[shorter], features[shorter + 1]
            features[6 * j + 2 * back] = sine * c + cosine * s
            features[6 * j + 2 * back + 1] = cosine * c - sine * s


@compiled
def carried_load(model: LoadModel, work: Floats, motion: Floats, torque: Floats) -> None:
    """Write the torque that each gearbox passes on while nothing touches the robot."""
    speed, acceleration = motion[m.ENCODER_VELOCITY], motion[m.ENCODER_ACCELERATION]
    load_of(model, work, motion[m.SMOOTH_POSITION], speed, acceleration, torque)


@compiled
def load_of(
    model: LoadModel,
    work: Floats,
    position: Floats,
    speed: Floats,
    acceleration: Floats,
    torque: Floats,
) -> None:
    place(model.tree, work, position)
    inverse_dynamics(model.tree, work, speed, acceleration, torque)
    if len(model.pose):
        features = np.empty(len(model.pose))
        pose_features(position, features)
        for feature in range(len(features)):
            for j in range(len(torque)):
                torque[j] += model.pose[feature, j] * features[feature]
    for j in range(len(torque)):
        torque[j] += model.own[m.ONE, j]
    remove_stance(model.tree, work, torque.reshape(1, -1))  # two legs share the weight


@compiled
def unexplained(own: Floats, motion: Floats, carried: Floats, residual: Floats) -> None:
    """Write what is left of the effort after the carried load and the servo's own share."""
    m.load_gears(motion, carried)
    for j in range(len(residual)):
        residual[j] = carried[j] - motion[m.EFFORT, j]
        for feature in range(m.DRY, m.FEATURES):
            residual[j] += own[feature, j] * motion[feature, j]


@compiled
def static_friction(own: Floats, j: int, carried: float) -> float:
    """Return the most that a gearbox at rest can hold by itself."""
    per_load = own[m.HELD_UNDER_LOAD, j] + own[m.SLOW_UNDER_LOAD, j]
    return float(max(own[m.DRY, j] + own[m.HELD, j] + per_load * abs(carried), 0.0))


@compiled
def external_torque(
    model: LoadModel,
    work: Floats,
    gearboxes: Floats,
    motion: Floats,
    carried: Floats,
    step: float,
    external: Floats,
) -> None:
    """Write the torque that the surroundings put on each joint. Call ``load_of`` first."""
    unexplained(model.own, motion, carried, external)
    for j in range(len(external)):
        if not is_stance_joint(model.tree, j):  # two planted legs strain against each other
            joint = (model.own, motion, carried[j], external[j])
            external[j] = _allow_for_sticking(gearboxes, j, *joint, step)
    remove_stance(model.tree, work, external.reshape(1, -1))


@compiled
def _allow_for_sticking(
    gearboxes: Floats,
    j: int,
    own: Floats,
    motion: Floats,
    carried: float,
    residual: float,
    step: float,
) -> float:
    """Return the external torque, given that a stuck gearbox's friction may be anything.

    While a joint slides its friction is known. Once it sticks, friction takes up each change of
    effort for as long as it can, and the estimate stays what it last was, fading.
    """
    stuck = 0.0 if motion[m.SLID, j] else min(gearboxes[_STUCK, j] + step / _STICKING, 1.0)
    most = static_friction(own, j, carried)
    assumed = (most - own[m.DRY, j]) * motion[m.HELD, j] + own[m.DRY, j] * motion[m.DRY, j]
    frictionless = residual - assumed
    believed = gearboxes[_LAST, j] * math.exp(-step / _FORGETTING)
    possible = min(max(believed, frictionless - most), frictionless + most)
    external: float = residual + stuck * (possible - residual)
    gearboxes[_STUCK, j], gearboxes[_LAST, j] = stuck, external
    return external
