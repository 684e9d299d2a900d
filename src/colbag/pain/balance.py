"""Which way is up, and is the robot falling? From an IMU and the joints' angles.

A body that topples about the edge of its soles is an inverted pendulum of height h. It would come
to rest over its capture point, ξ = x + v·√(h/g). A fall is certain once the centre of mass has left
the soles, and that point lies further beyond them than a step can reach.
"""

import math

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.robots import rigid_body as rb
from colbag.robots.anatomy import Anatomy
from colbag.robots.interface import Imu
from colbag.robots.model import GRAVITY
from colbag.robots.shapes import sole_corners

_LEVELLING = 2.0  # s over which the accelerometer corrects the gyroscope
_LEVELLING_AT_REST = 0.25  # s
_AT_REST = 0.15  # rad/s, and share of g by which the force differs from gravity
_SMOOTHING = 0.02  # s, of the speed
_LONGEST_GAP = 0.1  # s between samples, after which the turn so far is unknown
# In heights of the centre of mass.
_STEP = 0.3  # how far beyond the soles a step could still catch the capture point
_TOPPLING = 0.2  # v·√(h/g); whoever tilts a robot by hand is slower

_UP, _VELOCITY = range(2)  # rows of what is remembered, in the frame of the IMU's body


class Balance:
    """The attributes hold for the last whole sample. Directions are in the root's frame."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._links = anatomy.model.links
        tree, self._body_of = rb.build_tree(anatomy.model, anatomy.joints.names)
        soles = np.vstack([sole_corners(anatomy, foot) for foot in anatomy.feet])
        bodies = np.repeat([self._body_of[foot] for foot in anatomy.feet], 4)
        memory = np.zeros_like(soles), np.zeros((2, 3))
        self._parts = (*tree, tree.workspace(), bodies, soles, *memory)
        self.root_up: rb.Vector = (0.0, 0.0, 1.0)
        self.way: rb.Vector = (0.0, 0.0, 0.0)
        """In which the centre of mass moves over the ground."""
        self.sole_level = 1.0
        """The cosine of the tilt of the most level sole."""
        self.toppling = False
        self._link, self._axes, self._time = "", np.eye(3), -math.inf
        self.update(0.0, anatomy.rest, Imu(anatomy.model.root, (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)))
        self._time = -math.inf

    def knows(self, link: str) -> bool:
        return link in self._links

    def update(self, time: float, position: Floats, imu: Imu) -> bool:
        """Take a sample of an IMU on a known link. Return whether all of it was finite."""
        if imu.link != self._link:
            self._link, self._time = imu.link, -math.inf
            self._axes = np.ascontiguousarray(self._links[imu.link].pose[:3, :3])
        step = time - self._time
        step = step if 0 < step <= _LONGEST_GAP else math.inf
        mount = self._body_of[imu.link], self._axes
        if not math.isfinite(position.sum() + sum(imu.turning) + sum(imu.force)) or not any(
            imu.force
        ):
            return False
        found = _track(self._parts, *mount, position, imu.turning, imu.force, step)
        self._time, (self.root_up, self.way, self.sole_level, self.toppling) = time, found
        return True


@compiled
def _track(
    parts: tuple[Ints, Floats, Floats, Floats, Ints, Floats, Floats, Floats],
    body: int,
    axes: Floats,
    position: Floats,
    turning: rb.Vector,
    force: rb.Vector,
    step: float,
) -> tuple[rb.Vector, rb.Vector, float, bool]:
    tree, (work, bodies, soles, levers, memory) = rb.Tree(*parts[:3]), parts[3:]
    turning, force = _turned(axes, turning), _turned(axes, force)  # along the body's own axes
    up = _level(rb.get(memory, _UP, 0), turning, force, step)
    rb.place(tree, work, position)
    centre, height, moved = rb.centre_of_mass(tree, work), -math.inf, (0.0, 0.0, 0.0)
    root_up, sole_level = rb.to_base(work, body, up), -1.0
    for k in range(len(soles)):
        corner = rb.point_of(work, bodies[k], rb.get(soles, k, 0))
        lever = rb.from_base(work, body, rb.add(centre, rb.scale(corner, -1.0)))
        if rb.dot(lever, up) > height:  # the lowest corner is the one on the ground
            height = rb.dot(lever, up)
            moved = rb.scale(rb.add(lever, rb.scale(rb.get(levers, k, 0), -1.0)), 1 / step)
            moved = rb.add(moved, rb.cross(turning, lever))
        rb.put(levers, k, 0, lever)
        normal = rb.get(work, bodies[k], rb.ROTATION + 6)
        sole_level = max(sole_level, rb.dot(normal, root_up))
    gain = 1 - math.exp(-step / _SMOOTHING)
    velocity = rb.add(rb.scale(rb.get(memory, _VELOCITY, 0), 1 - gain), rb.scale(moved, gain))
    along = rb.add(velocity, rb.scale(up, -rb.dot(velocity, up)))
    speed = math.sqrt(rb.dot(along, along))
    way, beyond = rb.scale(along, 1 / max(speed, 1e-9)), math.inf
    for k in range(len(soles)):
        beyond = min(beyond, rb.dot(rb.get(levers, k, 0), way))
    ahead = speed * math.sqrt(max(height, 0.0) / GRAVITY)
    toppling = beyond > 0 and ahead > _TOPPLING * height > 0 and beyond + ahead > _STEP * height
    rb.put(memory, _UP, 0, up)
    rb.put(memory, _VELOCITY, 0, velocity)
    return root_up, rb.to_base(work, body, way), sole_level, toppling


@compiled
def _level(up: rb.Vector, turning: rb.Vector, force: rb.Vector, step: float) -> rb.Vector:
    """A complementary filter: turn ``up`` by the gyroscope, and draw it towards the force."""
    size, rate = math.sqrt(rb.dot(force, force)), math.sqrt(rb.dot(turning, turning))
    if math.isfinite(step):
        rests = rate < _AT_REST and abs(size / GRAVITY - 1) < _AT_REST
        trust = step / (_LEVELLING_AT_REST if rests else _LEVELLING) / max(size, GRAVITY)
        force = rb.add(rb.add(up, rb.scale(rb.cross(up, turning), step)), rb.scale(force, trust))
    return rb.scale(force, 1 / math.sqrt(rb.dot(force, force)))


@compiled
def _turned(axes: Floats, a: rb.Vector) -> rb.Vector:
    x, y, z = rb.get(axes, 0, 0), rb.get(axes, 1, 0), rb.get(axes, 2, 0)
    return rb.dot(x, a), rb.dot(y, a), rb.dot(z, a)
