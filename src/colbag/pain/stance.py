"""What carries a robot with legs, and so which of its leg joints can be judged.

The load model is that of a robot that stands on two feet. Once it steps, squats or is picked up,
the ground may put any load on a leg that carries it. Such a leg hurts only through overload and
heat. A leg in the air feels what its foot runs into. Any joint may carry a robot
that lies.
"""

from typing import Any

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.pain import feeling as f
from colbag.pain import motion as m
from colbag.robots import rigid_body as rb
from colbag.robots.model import GRAVITY

_LIFTED = 0.022  # of a leg's length, above the lowest foot; backlash and sag give half of that
_SETTLED_AFTER = 1.0  # s of standing as in calibration
_UNLOADED = 0.1  # share of the standing load, below which something else carries the robot
_STUCK = 0.7  # share of it that friction may then still show, in any direction; a push shows more
HELD_UP_AFTER = 0.5  # s
_STEPPING_LASTS = 0.4  # s; between two steps both feet are down

FOOT = np.dtype(
    [
        ("body", np.int64),
        ("sole", float, 3),
        ("force", float),  # on the sole, in weights of the robot
        ("peak", float),  # of this swing
        ("kick", float),  # the force in units of what hurts, or 0 if it does not
        ("worst", np.int64),  # the joint that takes most of it
        ("has_struck", bool),  # in this swing
        ("lifted", bool),
    ],
    align=True,
)
STANCE = np.dtype(
    [
        ("gravity", float, 3),  # as calibration found it, in the frame of the first foot
        ("up", float, 3),  # by the IMU, in the root's frame; NaN without one
        ("weight", float),  # N
        ("usual_force", float),  # on a swinging sole, in those weights
        ("unsettled_for", float),  # s
        ("stepping_for", float),  # s
        ("unloaded_for", float),  # s
        ("off_feet", bool),  # by the IMU
        ("grounded", bool),  # any part may carry it
    ],
    align=True,
)


@compiled
def find_lifted_feet(
    feet: Any, tree: rb.Tree, work: Floats, motion: Floats, torque: Floats, imu_up: Floats
) -> bool:
    """Mark the feet that are above the lowest one's sole, and return whether any is.

    ``tree`` is based on the root, and placed. ``torque`` gets what legs that hang free would need.
    """
    speed, acceleration = motion[m.ENCODER_VELOCITY], motion[m.ENCODER_ACCELERATION]
    rb.inverse_dynamics(tree, work, speed, acceleration, torque)
    soles, unused = np.empty((len(feet), 3)), np.empty((len(torque), 3))
    lowest = 0
    for k in range(len(feet)):
        sole = rb.locate(tree, work, feet[k].body, feet[k].sole.copy(), unused)
        soles[k, 0], soles[k, 1], soles[k, 2] = sole
        lowest = k if sole[2] < soles[lowest, 2] else lowest
    up, any_lifted = rb.get(work, feet[lowest].body, rb.ROTATION + 6), False
    for k in range(len(feet)):
        above = rb.add(rb.get(soles, k, 0), rb.scale(rb.get(soles, lowest, 0), -1.0))
        least = _LIFTED * abs(feet[k].sole[2])
        any_lifted |= rb.dot(up, above) > least
        # A robot that rocks on one sole may set the other one down early. NaN says nothing.
        is_down = rb.dot((imu_up[0], imu_up[1], imu_up[2]), above) <= least
        feet[k].lifted = rb.dot(up, above) > least and not is_down
    return any_lifted


@compiled
def turn_gravity(stance: Any, model: Floats, from_root: Floats, work: Floats, foot: int) -> None:
    """Set gravity in the geometry of both trees. Only planted feet are sure to be level."""
    in_foot = stance.gravity[0], stance.gravity[1], stance.gravity[2]
    in_root = rb.to_base(work, foot, in_foot)
    if stance.unsettled_for > 0 and np.isfinite(stance.up[0]):
        in_root = rb.scale((stance.up[0], stance.up[1], stance.up[2]), -GRAVITY)
        in_foot = rb.from_base(work, foot, in_root)
    rb.put(model, 0, rb.AXIS, in_foot)
    rb.put(from_root, 0, rb.AXIS, in_root)


@compiled
def is_planted(
    stance: Any,
    leg_of: Ints,
    flags: Ints,
    motion: Floats,
    carried: Floats,
    stepping: bool,
    step: float,
) -> bool:
    """Return whether the robot stands as it did in calibration, and has for a while."""
    stance.stepping_for = _STEPPING_LASTS if stepping else max(stance.stepping_for - step, 0.0)
    expected = along = measured = 0.0
    unusual = stepping or stance.off_feet or leg_of.max() != 1
    for j in range(len(leg_of)):
        if leg_of[j] >= 0:
            unusual |= flags[j] & f.UNCOVERED != 0
            expected += carried[j] ** 2
            along += carried[j] * motion[m.EFFORT, j]
            measured += motion[m.EFFORT, j] ** 2
    unloaded = along < _UNLOADED * expected and measured < _STUCK**2 * expected
    stance.unloaded_for = stance.unloaded_for + step if unloaded and not unusual else 0.0
    left = max(stance.unsettled_for - step, 0.0)
    stance.unsettled_for = _SETTLED_AFTER if unusual or unloaded else left
    return bool(stance.unsettled_for == 0)
