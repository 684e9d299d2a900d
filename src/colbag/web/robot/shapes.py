"""What each link of a URDF looks like."""

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

from colbag.errors import ColbagError
from colbag.numeric import Floats, Ints
from colbag.robots.model import RobotModel, numbers, origin_of
from colbag.robots.urdf import parse_xml

_GREY = "0.8 0.82 0.85 1"
_STICK = 0.015  # radius, in sizes of the robot
_log = logging.getLogger(__name__)
_trimesh: Any = trimesh  # its annotations differ from release to release


class Shape(NamedTuple):
    """Triangles of one colour, in their link's frame."""

    vertices: Floats
    faces: Ints
    colour: tuple[float, ...]
    """Red, green and blue, from 0 to 1."""
    faceted: bool


def link_shapes(model: RobotModel) -> dict[str, list[Shape]]:
    """Return each link's visuals, or else its collision shapes, or else a stick figure's bones."""
    robot = parse_xml(model.urdf, "robot_description")
    palette = {m.get("name"): colour for m in robot.iter("material") for colour in m.iter("color")}
    problems: list[str] = []

    def read(link: Element, tag: str) -> Iterator[Shape]:
        for element in link.findall(tag):
            try:
                yield _shape(element, palette, f"link {link.get('name')}")
            except (ValueError, ColbagError) as error:
                problems.append(str(error))

    shapes = {
        link.get("name", ""): [*read(link, "visual")] or [*read(link, "collision")]
        for link in robot.findall("link")
    }
    if problems:
        _log.warning("%d shapes cannot be drawn. The first: %s", len(problems), problems[0])
    return {link: own or _bones(model, link) for link, own in shapes.items()}


def _shape(element: Element, palette: dict[str | None, Element], owner: str) -> Shape:
    geometry = element.find("geometry/*")
    if geometry is None:
        raise ValueError(f"{owner}: a shape has no geometry")
    mesh = _mesh(geometry, owner).apply_transform(origin_of(element, owner))
    colour = element.find("material/color")
    if colour is None and (material := element.find("material")) is not None:
        colour = palette.get(material.get("name"))
    rgb = numbers(colour, "rgba", _GREY, owner)[:3].clip(0, 1)
    return Shape(mesh.vertices, mesh.faces, tuple(rgb.tolist()), geometry.tag in ("mesh", "box"))


def _mesh(geometry: Element, owner: str) -> Any:
    radius, length = (numbers(geometry, key, "0", owner)[0] for key in ("radius", "length"))
    if geometry.tag == "box":
        return _trimesh.creation.box(numbers(geometry, "size", "0 0 0", owner))
    if geometry.tag == "sphere":
        return _trimesh.creation.icosphere(2, radius)
    if geometry.tag in ("cylinder", "capsule") and radius > 0 and length > 0:
        return _trimesh.graph.smooth_shade(_trimesh.creation.cylinder(radius, length, sections=24))
    if geometry.tag != "mesh":
        raise ValueError(f"{owner}: this <{geometry.tag}> is no shape")
    from colbag.robots.shapes import read_mesh  # loads the compiler, which takes half a second

    return read_mesh(geometry, owner)


def glove(length: float) -> tuple[Floats, Ints]:
    """Return the vertices and faces of an open hand, whose palm pushes the origin along x."""

    def limb(start: tuple[float, ...], end: tuple[float, ...], radius: float) -> list[Any]:
        tip = _trimesh.creation.icosphere(1, radius).apply_translation(end)
        return [_trimesh.creation.cylinder(radius, segment=[start, end], sections=12), tip]

    parts = [_trimesh.creation.icosphere(2).apply_scale((0.17, 0.42, 0.45))]
    for side, height in ((-0.28, 0.75), (-0.095, 0.9), (0.095, 0.95), (0.28, 0.87)):
        parts += limb((0, side, 0.1), (0.08, 1.25 * side, height), 0.095)
    parts += limb((0, 0.2, -0.2), (0.15, 0.66, 0.2), 0.11)
    parts += limb((-0.05, 0, -0.25), (-0.9, 0, -0.6), 0.21)
    mesh = _trimesh.util.concatenate(parts).apply_translation((-0.42, 0, 0)).apply_scale(length)
    return mesh.vertices, mesh.faces


def _bones(model: RobotModel, name: str) -> list[Shape]:
    link = model.links[name]
    if link.mass == 0:  # a mere frame
        return []
    size = max(np.linalg.norm(other.pose[:3, 3]) for other in model.links.values())
    radius = _STICK * max(float(size), 0.2)
    ends = [model.links[j.child].pose[:3, 3] for j in model.tree.values() if j.parent == name]
    meshes = [_trimesh.creation.icosphere(2, 1.6 * radius)]
    for end in ends or [link.centre]:
        local = (end - link.pose[:3, 3]) @ link.pose[:3, :3]
        if np.linalg.norm(local) > radius:
            meshes.append(_trimesh.creation.cylinder(radius, segment=[(0, 0, 0), local]))
    mesh = _trimesh.util.concatenate(meshes)
    return [Shape(mesh.vertices, mesh.faces, tuple(map(float, _GREY.split()[:3])), True)]
