"""What is drawn around the robot: its ground, the hand, forces, places, and a lesson's balls."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import viser
from viser.transforms import SO3

from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy, Arm
from colbag.robots.sim.reports import HandState
from colbag.web.robot.dragging import Point, as_point
from colbag.web.robot.shapes import glove

if TYPE_CHECKING:
    from colbag.robots.shapes import Surface

Ball = tuple[Point, float]
Colour = tuple[int, int, int]

WORLD = "/world"
UNLIT: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}  # costly without a GPU
# The page's legend matches these colours, as they look when lit.
_HAND, _FORCE, _PLACE, _FOOT = (199, 155, 255), (255, 180, 10), (255, 122, 61), (62, 207, 142)
_TARGET, _OBSTACLE = (70, 210, 130), (150, 160, 180)
_MARK, _TABLE = (255, 255, 255), (122, 98, 74)
_MOST_BALLS = 17
_LEAST_CHANGE = 0.004  # sizes of the robot: the browser draws only after a change
_LEAST_PUSH = 0.05  # N: a weaker one has no direction to speak of


class Props:
    """Lengths are in ``size``, the robot's own. ``frames`` are its links'."""

    def __init__(
        self,
        scene: viser.SceneApi,
        frames: Mapping[str, viser.FrameHandle],
        size: float,
        anatomy: Anatomy,
        surface: "Surface | None",
    ) -> None:
        self._scene, self._frames, self._size, self._anatomy = scene, frames, size, anatomy
        self._balls: dict[str, list[Ball]] = {}
        self._glove = scene.add_mesh_simple(
            f"{WORLD}/hand", *glove(0.1 * size), color=_HAND, opacity=0.85, visible=False, **UNLIT
        )
        self._arrows = {arm.link: self._add_arrow(arm) for arm in anatomy.arms}
        self._pads = {foot: self._add_pad(foot, surface) for foot in anatomy.feet if surface}
        if surface and not anatomy.floating:
            thickness = 0.05 * size
            scene.add_box(
                f"{WORLD}/table",
                _TABLE,
                (1.7 * size, 1.7 * size, thickness),
                position=(0.0, 0.0, surface.height - surface.side * thickness / 2),
                opacity=None if surface.side > 0 else 0.25,  # a ceiling must not hide the robot
                **UNLIT,
            )

    def _in_link(self, link: str, at_zero: Floats) -> Floats:
        pose = self._anatomy.model.links[link].pose
        return np.asarray((at_zero - pose[:3, 3]) @ pose[:3, :3])

    def tip(self, arm: Arm) -> Floats:
        """Return an arm's tip in the frame of its link."""
        return self._in_link(arm.link, arm.tip)

    def _add_arrow(self, arm: Arm) -> viser.ArrowsHandle:
        return self._scene.add_arrows(
            f"{self._frames[arm.link].name}/force",
            np.array([[(0.0, 0.0, 0.0), (0.0, 0.0, arm.reach)]]),
            _FORCE,
            shaft_radius=0.007 * self._size,
            head_radius=0.02 * self._size,
            head_length=0.045 * self._size,
            position=self.tip(arm),
            visible=False,
        )

    def _add_pad(self, foot: str, surface: "Surface") -> viser.CylinderHandle:
        link = self._anatomy.model.links[foot]
        return self._scene.add_cylinder(
            f"{self._frames[foot].name}/pad",
            0.11 * self._size,
            0.004 * self._size,
            _FOOT,
            opacity=0.45,
            position=self._in_link(foot, np.array([*link.centre[:2], surface.height])),
            wxyz=SO3.from_matrix(link.pose[:3, :3].T).wxyz,
            visible=False,
            **UNLIT,
        )

    def show_hand(self, hand: HandState | None) -> None:
        """Draw it, facing the way it last pushed. A user's drag has the pointer instead."""
        self._glove.visible = shown = hand is not None and hand.doing not in ("resting", "dragging")
        if hand and shown:
            self._glove.position = hand.point
            x, y, z = hand.force
            if math.hypot(x, y, z) > _LEAST_PUSH:
                rise, heading = math.atan2(z, math.hypot(x, y)), math.atan2(y, x)
                self._glove.wxyz = SO3.from_rpy_radians(0.0, -rise, heading).wxyz

    def show_forces(self, forces: Mapping[str, Floats]) -> None:
        """Draw the force that each of these hands feels, given in N in its link's frame."""
        for arm in self._anatomy.arms:
            arrow, force = self._arrows[arm.link], forces.get(arm.link, np.zeros(3))
            strength = float(np.linalg.norm(force))
            arrow.visible = strength > 0
            if strength > 0:
                length = 0.08 * self._size + arm.reach * min(strength / arm.weight, 2.0) / 4
                points = np.array([[np.zeros(3), force * length / strength]])
                if np.abs(points - arrow.points).max() > _LEAST_CHANGE * self._size:
                    arrow.points = points

    def show_stance(self, carrying: Sequence[str]) -> None:
        for foot, pad in self._pads.items():
            pad.visible = foot in carrying

    def show_places(self, points: Sequence[Point]) -> None:
        """Mark where a hand was hurt, given in the root's frame."""
        name = f"{self._frames[self._anatomy.model.root].name}/place"
        self._show_balls(name, [(point, 0.035 * self._size) for point in points], _PLACE, 0.55)

    def show_goal(self, target: Point, obstacles: Sequence[Ball]) -> None:
        """Show where a teacher wants the first hand, and each ball in its way."""
        self._show_balls(f"{WORLD}/target", [(target, 0.035 * self._size)], _TARGET, 0.8)
        self._show_balls(f"{WORLD}/obstacle", obstacles, _OBSTACLE, None)

    def mark_hand(self, marked: bool) -> None:
        """Show which hand a teacher is to take."""
        for arm in self._anatomy.arms[:1]:
            halo = [(as_point(self.tip(arm)), 0.05 * self._size)] * marked
            self._show_balls(f"{self._frames[arm.link].name}/mark", halo, _MARK, 0.35)

    def _show_balls(
        self, name: str, balls: Sequence[Ball], colour: Colour, opacity: float | None
    ) -> None:
        balls, before = list(balls[:_MOST_BALLS]), self._balls.get(name, [])
        if balls == before:
            return
        for number in range(len(before)):
            self._scene.remove_by_name(f"{name}{number}")
        self._balls[name] = balls
        for number, (centre, radius) in enumerate(balls):
            self._scene.add_icosphere(
                f"{name}{number}", radius, colour, position=centre, opacity=opacity, **UNLIT
            )
