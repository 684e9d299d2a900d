"""How much room a pose leaves: between the links, above the surface, and before a fall.

Each shape counts as the box around it, so the answer errs on the safe side.
"""

import math
from itertools import combinations

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.robots import rigid_body as rb
from colbag.robots.anatomy import Anatomy
from colbag.robots.shapes import mounting_surface, solids

_GAP = 0.003  # m that links must keep apart
_LEAN = 0.08  # how far the centre of mass may shift, as a share of its height
_SMALL = 0.3  # m from the soles up to the centre of mass
_FAR = 0.05  # m of room beyond which the exact figure is of no interest

# Rows of a box: its three axes, its centre, and half its size along each axis.
_CENTRE, _HALF = 3, 4


class Clearance:
    """Parts that are already too close in the ``allowed`` pose may stay as close as that.

    ``headroom`` (m) is what the links must keep from the surface that the base is fixed to.
    """

    def __init__(self, anatomy: Anatomy, allowed: Floats | None, headroom: float = _GAP) -> None:
        model, names = anatomy.model, anatomy.joints.names
        self._tree, body_of = rb.build_tree(model, names)
        self._work = self._tree.workspace()
        links, self._boxes = _boxes(anatomy)
        self._bodies = bodies = np.array([body_of[link] for link in links], np.int64)
        self._placed = self._boxes.copy()
        surface = None if anatomy.floating else mounting_surface(anatomy)
        self._surface = np.array(surface or (0.0, 0.0), float)
        pairs = [(a, b) for a, b in combinations(range(len(links)), 2) if bodies[a] != bodies[b]]
        pairs += [(a, -1) for a in range(len(links)) if surface and bodies[a] > 0]
        self._pairs: Ints = np.array(pairs, np.int64).reshape(-1, 2)
        # Boxes that overlap at rest are parts of one hinge, and tell nothing.
        self._pairs = self._pairs[(self._gaps(anatomy.rest) > 0) | (self._pairs[:, 1] < 0)]
        parents = self._tree.links[:, rb.PARENT]
        first, second = bodies[self._pairs.T]
        hinged = ((parents[first] == second) | (parents[second] == first)) & (
            self._gaps(anatomy.rest) < _FAR / 4
        )
        self._pairs = self._pairs[~hinged | (self._pairs[:, 1] < 0)]
        wanted = np.where(self._pairs[:, 1] < 0, headroom, _GAP)
        # Some parts are never further from the surface than at rest, such as the first link. They
        # may use half of their room, since a box's corner dips whenever it turns.
        at_rest = self._gaps(anatomy.rest) - 1e-4
        self._least = np.where(at_rest < wanted, np.minimum(at_rest, at_rest / 2), wanted)
        if allowed is not None:
            self._least = np.minimum(self._least, self._gaps(allowed) - 1e-4)

        self._feet = [(body_of[foot], model.links[foot].pose[:3, 3]) for foot in anatomy.feet]
        self._upright = self._centre_of_mass()
        self.tallness = max(self._upright[2] / _SMALL, 1.0) if self._feet else 1.0
        """1 for a small robot. A taller one's feet are smaller for its height."""

    def _gaps(self, position: Floats) -> Floats:
        gaps = np.empty(len(self._pairs))
        parts = self._bodies, self._boxes, self._placed, self._pairs, self._surface
        _measure(*self._tree, self._work, position, parts, gaps)
        return gaps

    def _centre_of_mass(self) -> Floats:
        """Return it as seen from between the feet, for the pose that was last measured."""
        feet = [rb.point_of(self._work, body, (x, y, z)) for body, (x, y, z) in self._feet]
        between = np.mean(feet, axis=0) if feet else 0.0
        return np.asarray(np.subtract(rb.centre_of_mass(self._tree, self._work), between))

    def room(self, position: Floats) -> float:
        """Return the metres that are left at the tightest place; negative where it is too tight."""
        return float((self._gaps(position) - self._least).min(initial=_FAR))

    def allows(self, position: Floats) -> bool:
        """Return whether a pose touches nothing and, on two feet, is balanced."""
        if self.room(position) < 0:
            return False
        if not self._feet:
            return True
        shift = np.linalg.norm((self._centre_of_mass() - self._upright)[:2])
        return bool(shift <= _LEAN * self._upright[2] / self.tallness)

    def along(self, start: Floats, end: Floats, step: float) -> bool:
        """Return whether every pose on the straight way is allowed, ``step`` rad apart."""
        count = int(np.abs(end - start).max() / step) + 2
        return all(self.allows(pose) for pose in np.linspace(end, start, count)[:-1])


def _boxes(anatomy: Anatomy) -> tuple[list[str], Floats]:
    """Return each box's link, and the boxes at zero pose. Without shapes, joints stand in."""
    model = anatomy.model
    links, boxes = [], []
    for solid in solids(model):
        pose = model.links[solid.link].pose @ solid.pose
        middle = solid.points.min(axis=0) + solid.half_size
        links.append(solid.link)
        boxes.append([*pose[:3, :3].T, pose[:3] @ [*middle, 1.0], solid.half_size])
    if not boxes:
        points = [(name, link.pose[:3, 3]) for name, link in model.links.items()]
        for link, point in points + [(arm.link, arm.tip) for arm in anatomy.arms]:
            links.append(link)
            boxes.append([*np.eye(3), point, np.zeros(3)])
    return links, np.array(boxes)


@compiled
def _measure(
    links: Ints,
    geometry: Floats,
    inertial: Floats,
    work: Floats,
    position: Floats,
    parts: tuple[Ints, Floats, Floats, Ints, Floats],
    gaps: Floats,
) -> None:
    bodies, boxes, placed, pairs, surface = parts
    rb.place(rb.Tree(links, geometry, inertial), work, position)
    for box in range(len(boxes)):
        for row in range(_HALF):
            for axis in range(3):
                value = work[bodies[box], rb.SHIFT + axis] if row == _CENTRE else 0.0
                for k in range(3):
                    value += work[bodies[box], rb.ROTATION + 3 * k + axis] * boxes[box, row, k]
                placed[box, row, axis] = value
    for pair in range(len(pairs)):
        one = placed[pairs[pair, 0]]
        if pairs[pair, 1] < 0:
            gaps[pair] = surface[1] * (one[_CENTRE, 2] - surface[0]) - _reach(one, (0.0, 0.0, 1.0))
        else:
            gaps[pair] = _gap(one, placed[pairs[pair, 1]])


@compiled
def _reach(box: Floats, way: rb.Vector) -> float:
    """Return how far a box extends from its centre along a unit vector."""
    reach = 0.0
    for k in range(3):
        reach += box[_HALF, k] * abs(rb.dot(rb.get(box, k, 0), way))
    return reach


@compiled
def _gap_along(one: Floats, other: Floats, between: rb.Vector, way: rb.Vector) -> float:
    length = math.sqrt(rb.dot(way, way))
    if length < 1e-9:
        return -math.inf
    return (abs(rb.dot(between, way)) - _reach(one, way) - _reach(other, way)) / length


@compiled
def _gap(one: Floats, other: Floats) -> float:
    """Return the widest gap along any separating axis, which never exceeds the distance."""
    between = rb.add(rb.get(one, _CENTRE, 0), rb.scale(rb.get(other, _CENTRE, 0), -1.0))
    gap = _gap_along(one, other, between, between)
    if gap > 2 * _FAR:
        return gap
    for k in range(3):
        axis = rb.get(one, k, 0)
        gap = max(gap, _gap_along(one, other, between, axis))
        gap = max(gap, _gap_along(one, other, between, rb.get(other, k, 0)))
        for n in range(3):
            gap = max(gap, _gap_along(one, other, between, rb.cross(axis, rb.get(other, n, 0))))
    return gap
