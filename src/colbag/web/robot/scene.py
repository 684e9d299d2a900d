"""The robot in viser: posed, coloured by load, and in simulation open to dragging."""

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import viser
from viser.transforms import SE3, SO3

from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.model import MOVING, Joint, RobotModel
from colbag.web.robot.dragging import Drag, Point, as_point, towards
from colbag.web.robot.props import UNLIT, WORLD, Ball, Props
from colbag.web.robot.shapes import Shape, link_shapes

if TYPE_CHECKING:
    from colbag.robots.shapes import Surface

LONGEST_SILENT_DRAG = 10.0  # s; a page that freezes in a drag never says that it has let go

_AMBER, _RED, _UNKNOWN = (1.0, 0.68, 0.1), (1.0, 0.1, 0.12), (0.36, 0.39, 0.45)
_TINT_FROM = 0.25  # of the threshold; sensor noise stays below
_TINT_STEPS = 6
_HURT = _TINT_STEPS + 1
_GREYED = -1
# The browser draws only after a change, so changes too small to see are held back.
_LEAST_TURN, _LEAST_SHIFT = 0.004, 0.0005  # rad, m
_FIELD_OF_VIEW = 0.6  # rad
# The camera's place from the robot's middle, in sizes of the robot.
_FROM_THE_FRONT, _FROM_THE_SIDE = np.array([2.0, 0.6, 0.5]), np.array([1.1, 2.0, 0.8])
_LEASH = 0.08  # sizes of the robot that it may stray from the middle of the picture


class _Axle:
    """Moves a link's frame with its joint."""

    def __init__(self, joint: Joint, model: RobotModel, frame: viser.FrameHandle) -> None:
        self._joint, self._frame, self._shown = joint, frame, 0.0
        self._rest = _pose_of(frame)
        self._axis = joint.axis @ model.links[joint.child].pose[:3, :3]

    def move(self, leader: float) -> None:
        value = self._joint.multiplier * leader + self._joint.offset
        sliding = self._joint.kind == "prismatic"
        if abs(value - self._shown) > (_LEAST_SHIFT if sliding else _LEAST_TURN):  # not for NaN
            self._shown = value
            if sliding:
                self._frame.position = self._rest @ (self._axis * value)
            else:
                self._frame.wxyz = (self._rest.rotation() @ SO3.exp(self._axis * value)).wxyz


class RobotScene:
    """Each driven joint colours the links that it is the last to move.

    Without an ``anatomy``, the robot only stands there.
    """

    def __init__(
        self,
        server: viser.ViserServer,
        model: RobotModel,
        anatomy: Anatomy | None = None,
        surface: "Surface | None" = None,
        draggable: bool = False,
    ) -> None:
        self._server, self._model = server, model
        joints = anatomy.joints.names if anatomy else ()
        self._pupil = anatomy.arms[0] if anatomy and anatomy.arms else None
        self._drag: Drag | None = None
        self._held_at = 0.0
        self._goal: Floats | None = None
        self._led_from: Floats | None = None  # where the tip was, if the drag leads it to the goal
        self._frames: dict[str, viser.FrameHandle] = {}
        self._axles: list[tuple[int, _Axle]] = []
        self._meshes: list[list[tuple[viser.MeshHandle, Shape]]] = [[] for _ in joints]
        self._halos: dict[int, viser.IcosphereHandle] = {}
        self._tints = np.zeros(len(joints), int)
        shapes = link_shapes(model)
        server.scene.reset()
        self._world = server.scene.add_frame(WORLD, show_axes=False)
        self._size = size = self._set_stage(shapes)
        self._floor.visible = surface is None or (anatomy is not None and anatomy.floating)
        index = {name: j for j, name in enumerate(joints)}
        for link in model.links:
            frame = self._add_frame(link)
            movers = [j for j in model.path_to(link) if j.kind in MOVING and j.leader in index]
            owner = index[movers[-1].leader] if movers else None
            if owner is not None and movers[-1].child == link:
                self._axles.append((owner, _Axle(movers[-1], model, frame)))
                if movers[-1].name in index:
                    self._halos[owner] = self._add_halo(frame, size)
            for number, shape in enumerate(shapes[link]):
                mesh = self._add_mesh(f"{frame.name}/shape{number}", shape)
                if owner is not None:
                    self._meshes[owner].append((mesh, shape))
                    if draggable:
                        mesh.on_drag("left")(partial(self._on_drag, link, owner))
        self.props = anatomy and Props(server.scene, self._frames, size, anatomy, surface)

    def _set_stage(self, shapes: dict[str, list[Shape]]) -> float:
        """Lay the floor, aim the camera, and return the robot's size."""
        points = [link.pose[None, :3, 3] for link in self._model.links.values()]
        for link, own in shapes.items():
            pose = self._model.links[link].pose
            points += [shape.vertices @ pose[:3, :3].T + pose[:3, 3] for shape in own]
        low, high = np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)
        size, middle = max(float((high - low).max()), 0.05), (low + high) / 2
        self._floor = self._server.scene.add_grid(
            "/floor",
            4 * size,
            4 * size,
            cell_size=size / 8,
            section_size=size / 2,
            cell_color=(58, 68, 86),
            section_color=(78, 92, 116),
            fade_distance=1.3 * size,
            fade_from="origin",
            shadow_opacity=0.0,
            position=(0.0, 0.0, low[2]),
        )
        self._server.scene.configure_default_lights(cast_shadow=False)  # costly without a GPU
        cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
        length, width, _ = high - low  # an arm that points at the camera would hide itself
        viewpoint = _FROM_THE_SIDE if length > 2 * width else _FROM_THE_FRONT
        for camera in (self._server.initial_camera, *cameras):
            camera.fov = _FIELD_OF_VIEW
            camera.position = middle + size * viewpoint
            camera.look_at = middle
        return size

    def _add_frame(self, link: str) -> viser.FrameHandle:
        links, path, pose = self._model.links, WORLD, SE3.identity()
        if joint := self._model.tree.get(link):
            path = self._frames[joint.parent].name
            pose = SE3.from_matrix(np.linalg.solve(links[joint.parent].pose, links[link].pose))
        self._frames[link] = self._server.scene.add_frame(
            f"{path}/{len(self._frames)}",  # a link's own name may hold slashes
            show_axes=False,
            wxyz=pose.rotation().wxyz,
            position=pose.translation(),
        )
        return self._frames[link]

    def _add_mesh(self, name: str, shape: Shape) -> viser.MeshHandle:
        return self._server.scene.add_mesh_simple(
            name,
            shape.vertices,
            shape.faces,
            color=_tinted(shape.colour, 0),
            flat_shading=shape.faceted,
            **UNLIT,
        )

    def _add_halo(self, frame: viser.FrameHandle, size: float) -> viser.IcosphereHandle:
        return self._server.scene.add_icosphere(
            f"{frame.name}/halo",
            0.075 * size,
            _tinted(_RED, 0),
            opacity=0.3,
            visible=False,
            **UNLIT,
        )

    def pose(self, position: Floats) -> None:
        """Show the joints' positions."""
        for joint, axle in self._axles:
            axle.move(float(position[joint]))

    def place(self, position: Sequence[float], wxyz: Sequence[float]) -> None:
        """Show where the root link is in the world."""
        root = self._frames[self._model.root]
        if np.abs(root.position - position).max() > _LEAST_SHIFT:
            root.position = np.array(position)
        if np.abs(root.wxyz - wxyz).max() > _LEAST_TURN / 2:
            root.wxyz = np.array(wxyz)
        self._follow(np.array([position[0], position[1], 0.0]))

    def _follow(self, spot: Floats) -> None:
        """Move the world under the camera, which leaves the user free to turn and zoom."""
        strayed = spot + self._world.position
        slack = float(np.linalg.norm(strayed)) - _LEASH * self._size
        if slack > _LEAST_SHIFT:
            shift = self._world.position - strayed * slack / np.linalg.norm(strayed)
            self._world.position = shift
            self._floor.position = (*shift[:2] % self._floor.section_size, self._floor.position[2])

    def show_goal(self, target: Point, obstacles: Sequence[Ball]) -> None:
        """Show where a teacher wants the first hand. A drag of that arm can now reach it."""
        if self.props:
            self._goal = np.array(target)
            self.props.show_goal(target, obstacles)

    def colour(self, strain: Floats | None, hurting: Sequence[int] = ()) -> None:
        """Turn joints amber as their load nears the threshold, red in pain, and grey if unknown."""
        tints = np.full(len(self._tints), _GREYED)
        if strain is not None:
            share = (np.abs(strain) - _TINT_FROM) / (1 - _TINT_FROM)
            tints = np.ceil(share.clip(0, 1) * _TINT_STEPS).astype(int)
            tints[list(hurting)] = _HURT
        for joint in np.flatnonzero(tints != self._tints).tolist():
            for mesh, shape in self._meshes[joint]:
                mesh.color = _tinted(shape.colour, tints[joint])
            self._halos[joint].visible = bool(tints[joint] == _HURT)
        self._tints = tints

    @property
    def drag(self) -> Drag | None:
        """What the user holds now."""
        return self._drag if time.monotonic() - self._held_at < LONGEST_SILENT_DRAG else None

    def keep_hold(self) -> None:
        """Hear that the user still holds on, although the pointer may rest."""
        self._held_at = time.monotonic()

    async def _on_drag(self, link: str, joint: int, event: viser.SceneNodeDragEvent[Any]) -> None:
        """Runs on viser's thread, and as a coroutine in the order of the events."""
        shift = self._world.position
        grabbed, pointer = np.array([event.start_position, event.end_position]) - shift
        if event.phase == "end" or not np.isfinite([grabbed, pointer]).all():
            self._drag = None
            return
        held = self._take_hold(link, joint, grabbed) if event.phase == "start" else self._drag
        if self._led_from is not None and self._goal is not None:
            eye, look_at = event.client.camera.position - shift, event.client.camera.look_at - shift
            pointer = towards(pointer, self._led_from, self._goal, eye, look_at)
        self._drag = held and held._replace(target=as_point(pointer))
        self.keep_hold()

    def _take_hold(self, link: str, joint: int, grabbed: Floats) -> Drag:
        """In a lesson, any part of the arm stands for its tip, since that must reach the goal."""
        arm, self._led_from = self._pupil, None
        if self.props and arm and self._goal is not None and joint in arm.joints:
            link = arm.link
            self._led_from = grabbed = np.array(self.world_pose(link) @ self.props.tip(arm), float)
        point = np.array(self.world_pose(link).inverse() @ grabbed, float)
        return Drag(link, as_point(point), as_point(grabbed))

    def world_pose(self, link: str) -> SE3:
        """Return where a link is drawn."""
        pose = _pose_of(self._frames[self._model.root])
        for joint in self._model.path_to(link):
            pose = pose @ _pose_of(self._frames[joint.child])
        return pose


def _pose_of(frame: viser.FrameHandle) -> SE3:
    return SE3(np.concatenate([frame.wxyz, frame.position]))


def _tinted(colour: Sequence[float], tint: int) -> tuple[int, int, int]:
    towards = {_GREYED: _UNKNOWN, _HURT: _RED}.get(tint, _AMBER)
    share = 0.85 if tint == _GREYED else min(tint / _TINT_STEPS, 1.0)
    red, green, blue = (
        round(255 * (a + share * (b - a))) for a, b in zip(colour, towards, strict=True)
    )
    return red, green, blue
