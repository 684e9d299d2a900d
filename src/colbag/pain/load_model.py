"""Explain a robot's own torque, and filter what is left over.

torque = rigid-body dynamics (with a URDF) or a series in the joint angles (without one)
         + offset + dry friction + held friction + viscous friction + rotor inertia
"""

import math
from typing import NamedTuple

import numpy as np

from colbag.numeric import Floats, compiled
from colbag.robots.rigid_body import Tree, inverse_dynamics, place, remove_stance

SMOOTHING_TIME = 0.04  # s
OWN_TERMS = 5
_SLIDING_SPEED = 0.05  # rad/s at which dry friction is mostly there
_SPEED_BAND = 0.05  # rad/s: two steps of a hobby servo's speed reading
_PRESLIDING = 0.005  # rad over which a gearbox at rest hands over its held friction

# Rows of a motion. The last OWN_TERMS are the features of each joint's own terms.
POSITION, ONE, DRY, HELD, VELOCITY, ACCELERATION = range(6)


class LoadModel(NamedTuple):
    tree: Tree
    own: Floats
    """The weights of each joint's own terms: OWN_TERMS rows."""
    pose: Floats
    """For each of ``pose_features``, a row of weights. Empty with a URDF."""


def stiction(model: LoadModel) -> Floats:
    """Return the doubt about each joint's torque at rest, where friction may take any value."""
    return np.asarray(0.75 * np.abs(model.own[DRY - ONE] + model.own[HELD - ONE]))


def new_motion(joints: int) -> Floats:
    motion = np.zeros((1 + OWN_TERMS, joints))
    motion[ONE] = 1.0
    return motion


@compiled
def observe(motion: Floats, position: Floats, velocity: Floats, step: float) -> None:
    """Take in a sample that came ``step`` seconds after the last; infinite for the first."""
    for j in range(len(position)):
        moved = position[j] - motion[POSITION, j] if math.isfinite(position[j]) else 0.0
        speed = velocity[j] if math.isfinite(velocity[j]) else moved / step
        if math.isfinite(step):
            # One step of a coarse speed sensor would pass for a jolt of the whole limb.
            speed = smooth(motion[VELOCITY, j], speed, smoothing_gain(step, step), _SPEED_BAND)
            turned = moved if math.isfinite(position[j]) else speed * step
            motion[HELD, j] = min(max(motion[HELD, j] + turned / _PRESLIDING, -1.0), 1.0)
        else:
            motion[HELD, j] = 0.0
        motion[POSITION, j] += moved
        motion[ACCELERATION, j] = (speed - motion[VELOCITY, j]) / step
        motion[VELOCITY, j] = speed
        motion[DRY, j] = speed / math.sqrt(speed * speed + _SLIDING_SPEED**2)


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
def unexplained(
    model: LoadModel, work: Floats, motion: Floats, effort: Floats, features: Floats, out: Floats
) -> None:
    """Write the external torque on each joint into ``out``'s only row; 0 where effort is NaN."""
    torque = out[0]
    place(model.tree, work, motion[POSITION])
    inverse_dynamics(model.tree, work, motion[VELOCITY], motion[ACCELERATION], torque)
    if len(model.pose):
        pose_features(motion[POSITION], features)
        for feature in range(len(model.pose)):
            for j in range(len(torque)):
                torque[j] += model.pose[feature, j] * features[feature]
    for j in range(len(torque)):
        for term in range(OWN_TERMS):
            torque[j] += model.own[term, j] * motion[ONE + term, j]
        torque[j] = torque[j] - effort[j] if math.isfinite(effort[j]) else 0.0
    remove_stance(model.tree, work, out)


@compiled
def smoothing_gain(step: float, period: float) -> float:
    """Return the low-pass gain. A gap earns one noisy sample no extra trust."""
    return 1 - math.exp(-min(step, 2 * period) / SMOOTHING_TIME)


@compiled
def smooth(estimate: float, sample: float, gain: float, band: float) -> float:
    """Low-pass a signal, but never lag it by more than its noise ``band``.

    Noise is averaged away, and a blow still comes through on its first sample.
    """
    return min(max(estimate + gain * (sample - estimate), sample - band), sample + band)


@compiled
def is_gap(step: float, period: float) -> bool:
    return not 0 < step <= max(0.1, 5 * period)
