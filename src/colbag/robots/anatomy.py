"""Find legs, arms and grippers in the kinematic tree. No joint's name means anything here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats, Ints
from colbag.robots.interface import Joints
from colbag.robots.model import GRAVITY, MOVING, Joint, Link, RobotModel

Base = Literal["auto", "fixed", "floating"]

DIRECTIONS = {"forward": (1, 0, 0), "back": (-1, 0, 0), "left": (0, 1, 0), "right": (0, -1, 0)}
"""In the root's frame (REP 103)."""
ARM_PACE = 0.5  # reaches a second: the speed of an arm that follows a guiding hand

_SLIDE = 0.02  # m
_WEIGHTLESS = 1e-5  # kg: exporters give a mere frame a token mass
_LEG_JOINTS = 4  # the fewest with which a biped can keep a foot flat and steer the body
_SHORTEST_ARM = 0.3  # of a standing robot's hip height: an antenna or an ear is less
_LIGHTEST_JAW = 0.05  # of its palm's mass
_LOOP_END = "closing_"  # how onshape-to-robot names the frames at which it has cut a loop open


@dataclass(frozen=True)
class Arm:
    """A chain that a hand can take hold of, at ``tip`` (root frame, zero pose) of ``link``."""

    link: str
    tip: Floats
    joints: Ints
    reach: float
    weight: float


@dataclass(frozen=True)
class Anatomy:
    """What the parts of colbag need to know of a robot. Joints are indices into ``joints``."""

    model: RobotModel
    joints: Joints
    floating: bool
    feet: tuple[str, ...]
    """The links that it stands on: two or more, or none."""
    legs: Ints
    arms: tuple[Arm, ...]
    grippers: Ints

    @property
    def radian(self) -> Floats:
        """What stands for a radian in each joint's own unit, where a limit is given in radians."""
        sliding = {joint.name for joint in self.model.actuated if joint.kind == "prismatic"}
        return np.array([_SLIDE if name in sliding else 1.0 for name in self.joints.names])

    @property
    def rest(self) -> Floats:
        """The zero pose, or the nearest one within the limits."""
        return np.asarray(np.clip(0.0, self.joints.lower, self.joints.upper))


def find_anatomy(
    model: RobotModel,
    joints: Joints | None = None,
    base: Base = "auto",
    arms: Sequence[str] = (),
    grippers: Sequence[str] = (),
) -> Anatomy:
    """Work out a robot's limbs. ``arms`` (end links) and ``grippers`` (joints) overrule that."""
    joints = joints or model.joints
    _require(joints.names, model.joints.names, "actuated joint")
    _require(arms, list(model.links), "link")
    _require(grippers, joints.names, "actuated joint")
    grippers = grippers or joints.grippers
    grippers = grippers or [name for name in _find_grippers(model) if name in joints.names]
    chains = {
        link: [j.name for j in model.path_to(link) if j.name in joints.names]
        for link in model.links
    }
    if cut := [link for link in chains if link.startswith(_LOOP_END)]:
        _refuse_loops(cut, chains)
    limbs: dict[tuple[str, ...], str] = {}  # a whole chain, and its link that reaches farthest

    def suitability(link: str) -> tuple[bool, bool, float]:
        """A tool frame comes before a finger, which moves about as it grips."""
        is_leaf = all(joint.parent != link for joint in model.tree.values())
        steady = not {j.leader for j in model.path_to(link)} & set(grippers)
        return is_leaf, steady, float(np.linalg.norm(_tip(model, link)))

    for link in sorted(model.links, key=suitability):
        if chain := tuple(name for name in chains[link] if name not in grippers):
            limbs[chain] = link
    ends = [
        link
        for chain, link in limbs.items()
        if not any(len(other) > len(chain) and other[: len(chain)] == chain for other in limbs)
    ]
    feet = _find_feet(model, {link: chains[link] for link in ends})
    floating = base == "floating" or (base == "auto" and _stands_free(model, feet))
    feet = feet if floating else ()
    legs = {name for foot in feet for name in chains[foot]}

    def indices(names: Sequence[str]) -> Ints:
        return np.array([joints.names.index(name) for name in names], np.int64)

    found = []
    for link in sorted(arms or set(ends) - set(feet)):
        shared = {name for other in ends if other != link for name in chains[other]}
        own = [n for n in chains[link] if n not in grippers and n not in legs]
        if own := [n for n in own if n not in shared] or own:
            found.append(_arm(model, link, own[0], indices(own)))
    if not arms:  # a neck is a chain too, but a short one
        longest = max((arm.reach for arm in found), default=0.0)
        hips = max((-model.links[foot].pose[2, 3] for foot in feet), default=0.0)
        found = [arm for arm in found if arm.reach > max(0.6 * longest, _SHORTEST_ARM * hips)]
    leg_indices = np.sort(indices(list(legs)))
    return Anatomy(model, joints, floating, feet, leg_indices, tuple(found), indices(grippers))


def head_links(anatomy: Anatomy) -> list[str]:
    """Return what a neck carries: the joints that lead to the highest mass, and to no arm."""
    model = anatomy.model
    top = max(model.links.values(), key=lambda link: link.centre[2] * (link.mass > _WEIGHTLESS))
    limbs = {j.name for arm in anatomy.arms for j in model.path_to(arm.link)}
    neck = [j for j in model.path_to(top.name) if j.kind in MOVING and j.name not in limbs]
    return [link for link in model.links if any(j is neck[0] for j in model.path_to(link) if neck)]


def _require(wanted: Sequence[str], known: Sequence[str], what: str) -> None:
    if unknown := [name for name in wanted if name not in known]:
        raise ColbagError(f"the URDF has no {what} {', '.join(unknown)}; it has {', '.join(known)}")


def _refuse_loops(cut: Sequence[str], chains: dict[str, list[str]]) -> None:
    """Each loop has two such frames. The joints that only one of them hangs on lie within it."""
    for link in cut:
        for twin in (other for other in cut if other[:-1] == link[:-1]):
            if inside := sorted(set(chains[link]) ^ set(chains[twin])):
                raise ColbagError(
                    f"the joints {', '.join(inside)} form a closed loop, which the URDF cuts open "
                    f"at {link}; colbag can work out loads only in a tree of joints"
                )


def _find_grippers(model: RobotModel) -> list[str]:
    """A gripper ends a chain of other joints, and slides, has a mirrored finger, or is a jaw."""
    moving = [joint for joint in model.tree.values() if joint.kind in MOVING]
    carried = {
        j.name: [k.name for k in model.path_to(j.parent) if k.kind in MOVING] for j in moving
    }
    ends = [
        joint
        for joint in model.actuated
        if len(carried[joint.name]) >= 3
        and not any(joint.name in carried[other.name] for other in model.actuated)
    ]
    palms = [
        carried[joint.name]
        for joint in ends
        if joint.kind == "prismatic"
        or sum(j.leader == joint.name for j in moving) > 1
        or _is_jaw(model, joint)
    ]
    # What else ends on the same palm belongs to it, such as the horn that drives its fingers.
    return [joint.name for joint in ends if carried[joint.name] in palms]


def _is_jaw(model: RobotModel, joint: Joint) -> bool:
    """A jaw swings beside a fixed one: the body that carries it reaches out there too."""
    pivot = model.links[joint.child].pose[:3, 3]
    jaw = _tip(model, joint.child) - pivot
    length = float(np.linalg.norm(jaw))
    if np.linalg.norm(np.cross(joint.axis, jaw)) <= 0.5 * length:
        return False

    def movers(link: str) -> list[Joint]:
        return [j for j in model.path_to(link) if j.kind in MOVING]

    wrist, way = movers(joint.parent)[-1], jaw / length
    palm = [k for k in model.links.values() if any(j is wrist for j in movers(k.name)[-1:])]
    beside = [
        j.child for j in model.tree.values() if j.parent == joint.parent and j.kind == "fixed"
    ]
    if any((_tip(model, link) - pivot) @ way > length / 2 for link in beside):
        return True
    # Without a frame on it, the fixed jaw shows only in the mass of a palm that rolls.
    solid = model.links[joint.child].mass > _LIGHTEST_JAW * sum(link.mass for link in palm)
    rolls = abs(wrist.axis @ way) > 0.7
    return bool(solid and rolls) and any(_extent(k, pivot, way) > length / 3 for k in palm)


def _extent(link: Link, start: Floats, way: Floats) -> float:
    """Return how far a link reaches from a point, were it an even bar with its own inertia."""
    if link.mass < _WEIGHTLESS:
        return float((link.pose[:3, 3] - start) @ way)
    variance = (np.trace(link.inertia) / 2 - way @ link.inertia @ way) / link.mass
    return float((link.centre - start) @ way + np.sqrt(3 * max(variance, 0.0)))


def _tip(model: RobotModel, link: str) -> Floats:
    """A massless end link is a tool frame. Any other reaches twice as far as its centre."""
    part = model.links[link]
    return part.pose[:3, 3] if part.mass < _WEIGHTLESS else 2 * part.centre - part.pose[:3, 3]


def _find_feet(model: RobotModel, ends: dict[str, list[str]]) -> tuple[str, ...]:
    """Feet are ends that lie level, well below the root and all other ends."""
    for fewest in (_LEG_JOINTS, 2):
        heights = {
            k: model.links[k].pose[2, 3] for k, chain in ends.items() if len(chain) >= fewest
        }
        lowest = min(heights.values(), default=0.0)
        feet = tuple(sorted(link for link in heights if heights[link] < 0.9 * lowest))
        biped = len(feet) == 2 and fewest == _LEG_JOINTS
        many = len({ends[foot][0] for foot in feet}) > 2  # fingers would share their arm
        if lowest < 0 and (biped or many):
            return feet
    return ()


def _stands_free(model: RobotModel, feet: Sequence[str]) -> bool:
    first = [joint.kind for joint in model.tree.values() if joint.parent == model.root]
    if "floating" in first or "planar" in first:
        return True
    return bool(feet) and model.root != "world"  # the URDF convention for a bolted-down robot


def _arm(model: RobotModel, link: str, first: str, joints: Ints) -> Arm:
    shoulder = next(joint for joint in model.path_to(link) if joint.name == first)
    tip = _tip(model, link)
    pivots = [model.links[j.child].pose[:3, 3] for j in model.path_to(link)]
    pivots = [*pivots[len(model.path_to(shoulder.parent)) :], tip]
    mass = sum(
        part.mass
        for name, part in model.links.items()
        if any(joint is shoulder for joint in model.path_to(name))
    )
    reach = float(np.linalg.norm(np.diff(pivots, axis=0), axis=1).sum())
    return Arm(link, tip.copy(), joints, reach, mass * GRAVITY)
