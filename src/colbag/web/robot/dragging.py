"""Turn a pointer on the screen into a place in the world."""

from typing import NamedTuple

import numpy as np

from colbag.numeric import Floats

Point = tuple[float, float, float]

_AT_GOAL = 0.15  # of the way on the screen: the last part of it has the goal's own depth


class Drag(NamedTuple):
    """A ``point`` in a link's frame, and the place in the world that it is pulled to."""

    link: str
    point: Point
    target: Point


def as_point(vector: Floats) -> Point:
    x, y, z = vector.tolist()
    return x, y, z


def towards(pointer: Floats, start: Floats, goal: Floats, eye: Floats, look_at: Floats) -> Floats:
    """Return the place under the pointer, at a depth between those of ``start`` and ``goal``.

    A mouse has no depth, so it gets the share of the way that it has gone on the screen. A detour
    counts too: an arm that swings only sideways stays straight, and then feels no pull along it.
    """
    rays = np.array([pointer, start, goal]) - eye
    depths = rays @ (look_at - eye)
    if depths.min() <= 0:  # the camera has been moved past one of them
        return pointer
    on_screen = rays / depths[:, None]
    gone, left = np.linalg.norm(on_screen[1:] - on_screen[0], axis=1)
    depth = np.interp(gone, [0.0, (1 - _AT_GOAL) * (gone + left)], depths[1:])
    return np.asarray(eye + on_screen[0] * depth)
