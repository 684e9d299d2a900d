"""Kinematics and inverse dynamics of a tree, compiled for one sample in microseconds.

All geometry is given in one frame at zero pose (product of exponentials), so any link can be the
base. A standing biped is based on one foot. What the ground does to its other foot is unknown,
and ``remove_stance`` takes every torque that could come from there out of a residual.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.robots.model import GRAVITY, MOVING, RobotModel

Vector = tuple[float, float, float]

# Columns of Tree.links: the parent body, the index of its actuated joint (-1: not measured),
# whether it slides, and whether it lies between the two feet.
PARENT, JOINT, SLIDES, STANCE = range(4)
# Columns of Tree.geometry: the joint's axis and a point on it, its mimic law, and the body's
# nominal centre of mass.
AXIS, PIVOT, MULTIPLIER, OFFSET, CENTRE = 0, 3, 6, 7, 8
# Columns of Tree.inertial: mass, its first moment about CENTRE, and inertia about CENTRE.
MASS, MOMENT, INERTIA = 0, 1, 4
# Columns of the workspace, all in the base's frame. A twist or wrench takes six.
ROTATION, SHIFT, SCREW, TWIST, ACCELERATION, WRENCH, _COLUMNS = 0, 9, 12, 18, 24, 30, 36


class Tree(NamedTuple):
    """One row for each body, parents first. Row 0 is the base, and its axis is gravity."""

    links: Ints
    geometry: Floats
    inertial: Floats

    def workspace(self) -> Floats:
        return np.zeros((len(self.links), _COLUMNS))


def empty_tree() -> Tree:
    """Return a tree that explains no torque, for a robot without a URDF."""
    return Tree(np.zeros((1, 4), np.int64), np.zeros((1, 11)), np.zeros((1, 13)))


def build_tree(
    model: RobotModel, joints: Sequence[str], feet: Sequence[str] = ()
) -> tuple[Tree, dict[str, int]]:
    """Return the tree, based on the first foot if there are any, and the body of each link."""
    base = feet[0] if feet else model.root
    between_feet = {j.name for foot in feet for j in model.path_to(foot)}
    if feet:
        between_feet -= set.intersection(*({j.name for j in model.path_to(f)} for f in feet))
    links = [[0, -1, 0, 0]]
    geometry = [[0, 0, -GRAVITY, 0, 0, 0, 0, 0]]
    body_of = {base: 0}
    visited = [base]
    for link in visited:  # grows as the tree is walked
        for joint in model.tree.values():
            other = {joint.parent: joint.child, joint.child: joint.parent}.get(link)
            if other is None or other in body_of:
                continue
            visited.append(other)
            body_of[other] = len(links) if joint.kind in MOVING else body_of[link]
            if joint.kind in MOVING:
                index = joints.index(joint.leader) if joint.leader in joints else -1
                stance = joint.name in between_feet and index >= 0
                links.append([body_of[link], index, joint.kind == "prismatic", stance])
                axis = joint.axis if other == joint.child else -joint.axis
                pivot = model.links[joint.child].pose[:3, 3]
                geometry.append([*axis, *pivot, joint.multiplier, joint.offset])

    centres, inertial = np.zeros((len(links), 3)), np.zeros((len(links), 13))
    for body in range(len(links)):
        parts = [link for name, link in model.links.items() if body_of[name] == body]
        weights = [link.mass + 1e-12 for link in parts]
        centres[body] = np.average([link.centre for link in parts], axis=0, weights=weights)
        for part in parts:
            arm = part.centre - centres[body]
            shifted = part.inertia + part.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
            inertial[body, MASS] += part.mass
            inertial[body, INERTIA:] += shifted.ravel()
    return Tree(np.array(links, np.int64), np.hstack([geometry, centres]), inertial), body_of


@compiled
def get(table: Floats, row: int, column: int) -> Vector:
    return table[row, column], table[row, column + 1], table[row, column + 2]


@compiled
def put(table: Floats, row: int, column: int, a: Vector) -> None:
    table[row, column], table[row, column + 1], table[row, column + 2] = a


@compiled
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def scale(a: Vector, k: float) -> Vector:
    return a[0] * k, a[1] * k, a[2] * k


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def _columns(table: Floats, row: int, column: int) -> tuple[Vector, Vector, Vector]:
    return get(table, row, column), get(table, row, column + 3), get(table, row, column + 6)


@compiled
def _times(matrix: tuple[Vector, Vector, Vector], a: Vector) -> Vector:
    return add(add(scale(matrix[0], a[0]), scale(matrix[1], a[1])), scale(matrix[2], a[2]))


@compiled
def _transposed_times(matrix: tuple[Vector, Vector, Vector], a: Vector) -> Vector:
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@compiled
def place(tree: Tree, work: Floats, position: Floats) -> None:
    """Put each body's rotation (by columns), shift and joint screw into the workspace."""
    links, geometry = tree.links, tree.geometry
    work[0, ROTATION] = work[0, ROTATION + 4] = work[0, ROTATION + 8] = 1.0
    for body in range(1, len(links)):
        parent, joint = links[body, PARENT], links[body, JOINT]
        q = geometry[body, OFFSET]
        if joint >= 0:
            q += geometry[body, MULTIPLIER] * position[joint]
        rotation, shift = _columns(work, parent, ROTATION), get(work, parent, SHIFT)
        axis = _times(rotation, get(geometry, body, AXIS))
        slides = links[body, SLIDES]
        cosine, sine = (1.0, 0.0) if slides else (math.cos(q), math.sin(q))
        for k in range(3):  # Rodrigues' formula
            turned = add(scale(rotation[k], cosine), scale(cross(axis, rotation[k]), sine))
            along = scale(axis, dot(axis, rotation[k]) * (1 - cosine))
            put(work, body, ROTATION + 3 * k, add(turned, along))
        if slides:
            put(work, body, SHIFT, add(shift, scale(axis, q)))
            put(work, body, SCREW, (0.0, 0.0, 0.0))
            put(work, body, SCREW + 3, axis)
        else:
            at_zero = get(geometry, body, PIVOT)
            pivot = add(_times(rotation, at_zero), shift)
            moved = _times(_columns(work, body, ROTATION), at_zero)
            put(work, body, SHIFT, add(pivot, scale(moved, -1.0)))
            put(work, body, SCREW, axis)
            put(work, body, SCREW + 3, cross(pivot, axis))


@compiled
def to_base(work: Floats, body: int, direction: Vector) -> Vector:
    """Return where a body's direction points now. Call ``place`` first, as for the next three."""
    return _times(_columns(work, body, ROTATION), direction)


@compiled
def from_base(work: Floats, body: int, direction: Vector) -> Vector:
    return _transposed_times(_columns(work, body, ROTATION), direction)


@compiled
def point_of(work: Floats, body: int, at_zero: Vector) -> Vector:
    return add(to_base(work, body, at_zero), get(work, body, SHIFT))


@compiled
def centre_of_mass(tree: Tree, work: Floats) -> Vector:
    moment, total = (0.0, 0.0, 0.0), 0.0
    for body in range(len(tree.links)):
        mass = tree.inertial[body, MASS] + 1e-12
        moment = add(moment, scale(point_of(work, body, get(tree.geometry, body, CENTRE)), mass))
        total += mass
    return scale(moment, 1 / total)


@compiled
def inverse_dynamics(
    tree: Tree, work: Floats, velocity: Floats, acceleration: Floats, torque: Floats
) -> None:
    """Write the torques that weight and motion need (Newton-Euler). Call ``place`` first."""
    links, geometry, inertial = tree
    put(work, 0, ACCELERATION + 3, scale(get(geometry, 0, AXIS), -1.0))
    for body in range(1, len(links)):
        parent, joint = links[body, PARENT], links[body, JOINT]
        rate = geometry[body, MULTIPLIER] * velocity[joint] if joint >= 0 else 0.0
        gain = geometry[body, MULTIPLIER] * acceleration[joint] if joint >= 0 else 0.0
        turn, slide = get(work, body, SCREW), get(work, body, SCREW + 3)
        omega = add(get(work, parent, TWIST), scale(turn, rate))
        flow = add(get(work, parent, TWIST + 3), scale(slide, rate))
        alpha = add(scale(turn, gain), scale(cross(omega, turn), rate))
        alpha = add(get(work, parent, ACCELERATION), alpha)
        surge = scale(add(cross(omega, slide), cross(flow, turn)), rate)
        surge = add(get(work, parent, ACCELERATION + 3), add(scale(slide, gain), surge))
        put(work, body, TWIST, omega)
        put(work, body, TWIST + 3, flow)
        put(work, body, ACCELERATION, alpha)
        put(work, body, ACCELERATION + 3, surge)

        rotation, inertia = _columns(work, body, ROTATION), _columns(inertial, body, INERTIA)
        centre = add(_times(rotation, get(geometry, body, CENTRE)), get(work, body, SHIFT))
        moment = _times(rotation, get(inertial, body, MOMENT))
        speed = add(flow, cross(omega, centre))
        linear = add(add(surge, cross(alpha, centre)), cross(omega, speed))
        force = add(cross(alpha, moment), cross(omega, cross(omega, moment)))
        force = add(scale(linear, inertial[body, MASS]), force)
        spin = _times(rotation, _times(inertia, _transposed_times(rotation, omega)))
        couple = _times(rotation, _times(inertia, _transposed_times(rotation, alpha)))
        couple = add(add(couple, cross(omega, spin)), cross(moment, linear))
        put(work, body, WRENCH, add(couple, cross(centre, force)))
        put(work, body, WRENCH + 3, force)
    for joint in range(len(torque)):
        torque[joint] = 0.0
    for body in range(len(links) - 1, 0, -1):
        parent, joint = links[body, PARENT], links[body, JOINT]
        for k in range(6):
            if parent > 0:
                work[parent, WRENCH + k] += work[body, WRENCH + k]
            if joint >= 0:
                power = work[body, SCREW + k] * work[body, WRENCH + k]
                torque[joint] += geometry[body, MULTIPLIER] * power


@compiled
def is_stance_joint(tree: Tree, joint: int) -> bool:
    for body in range(1, len(tree.links)):
        if tree.links[body, JOINT] == joint:
            return bool(tree.links[body, STANCE])
    return False


@compiled
def remove_stance(tree: Tree, work: Floats, torques: Floats) -> None:
    """Take out of each row what a wrench on the second foot can explain. Call ``place`` first.

    What remains of a motion keeps both feet planted, for the same reason.
    """
    links = tree.links
    basis = np.zeros((6, torques.shape[1]))
    for body in range(1, len(links)):
        if links[body, STANCE]:
            for k in range(6):
                screw = tree.geometry[body, MULTIPLIER] * work[body, SCREW + k]
                basis[k, links[body, JOINT]] += screw
    for k in range(6):  # Gram-Schmidt
        length = 0.0
        for j in range(basis.shape[1]):
            length += basis[k, j] ** 2
        if length > 1e-18:
            _remove(basis, k, length, basis, k + 1)
            _remove(basis, k, length, torques, 0)


@compiled
def _remove(basis: Floats, k: int, length: float, rows: Floats, first: int) -> None:
    for row in range(first, len(rows)):
        share = 0.0
        for j in range(rows.shape[1]):
            share += rows[row, j] * basis[k, j]
        share /= length
        for j in range(rows.shape[1]):
            rows[row, j] -= share * basis[k, j]


@compiled
def locate(tree: Tree, work: Floats, body: int, at_zero: Floats, jacobian: Floats) -> Vector:
    """Return where a body's point is, and write its Jacobian, a row for each joint."""
    point = point_of(work, body, (at_zero[0], at_zero[1], at_zero[2]))
    jacobian.fill(0.0)
    while body > 0:
        joint = tree.links[body, JOINT]
        if joint >= 0:
            speed = add(get(work, body, SCREW + 3), cross(get(work, body, SCREW), point))
            speed = scale(speed, tree.geometry[body, MULTIPLIER])
            put(jacobian, joint, 0, add(get(jacobian, joint, 0), speed))
        body = tree.links[body, PARENT]
    return point
