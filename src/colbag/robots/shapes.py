"""The solid parts of a robot, and the surface that it stands or is mounted on."""

from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.model import MOVING, RobotModel, numbers, origin_of
from colbag.robots.rigid_body import ROTATION, SHIFT, build_tree, place
from colbag.robots.urdf import parse_xml
from colbag.storage import read_limited

MAX_MESH_BYTES = 32 * 2**20
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_FLUSH = 0.001  # m that a part may reach past the mounting surface
# In lengths of the leg.
_TREAD = 0.02  # how much of a foot counts as its sole
_USUAL_SOLE = 0.2  # half its size, where the URDF has no shape for it


class Solid(NamedTuple):
    """One collision shape of a link."""

    link: str
    kind: str
    """box, sphere, cylinder, capsule or mesh."""
    pose: Floats
    """4x4, in the link's frame."""
    half_size: Floats
    """In m: of the box around the shape, whose centre is that of ``points``."""
    points: Floats
    """In the shape's own frame. Their convex hull holds the shape."""


class Surface(NamedTuple):
    """A plane at right angles to the root's z axis."""

    height: float
    side: int
    """1 if the robot is above it, as on a floor or a table, and -1 if it hangs from it."""


def read_mesh(geometry: Element, owner: str) -> Any:
    """Return the trimesh of a ``<mesh>``, scaled. Raises ValueError if it cannot be read."""
    import trimesh  # a third of a second, which a robot without meshes should not pay

    path = Path(geometry.get("filename", ""))
    if not path.is_file():
        raise ValueError(f"{path}: no such file on this machine")
    data = BytesIO(read_limited(path, MAX_MESH_BYTES))
    try:
        mesh: Any = trimesh.load(data, path.suffix[1:].lower(), force="mesh", skip_materials=True)
    except ImportError as error:
        raise ValueError(f"{path}: DAE files need `pip install pycollada`") from error
    except Exception as error:  # each of trimesh's readers fails in its own way
        raise ValueError(f"{path}: not a mesh: {error}") from error
    if not len(mesh.faces):
        raise ValueError(f"{path}: holds no triangles")
    return mesh.apply_transform(np.diag([*numbers(geometry, "scale", "1 1 1", owner), 1]))


_solids_of: dict[str, list[Solid]] = {}


def solids(model: RobotModel) -> list[Solid]:
    """Return all collision shapes."""
    if model.urdf not in _solids_of:  # meshes take seconds to read, and several parts ask
        try:
            found = [
                _solid(link.attrib["name"], element)
                for link in parse_xml(model.urdf, "URDF").findall("link")
                for element in link.findall("collision")
            ]
        except ValueError as error:
            raise ColbagError(str(error)) from error
        _solids_of.clear()
        _solids_of[model.urdf] = found
    return _solids_of[model.urdf]


def _solid(link: str, element: Element) -> Solid:
    owner, geometry = f"link {link}", element.find("geometry/*")
    if geometry is None:
        raise ValueError(f"{owner}: a shape has no geometry")
    radius, length = (numbers(geometry, key, "0", owner)[0] for key in ("radius", "length"))
    if geometry.tag == "mesh":
        points = np.array(read_mesh(geometry, owner).vertices)
    elif geometry.tag == "box":
        points = _CORNERS * numbers(geometry, "size", "0 0 0", owner) / 2
    elif geometry.tag in ("sphere", "cylinder", "capsule"):
        points = _CORNERS * [radius, radius, length / 2 + radius * (geometry.tag != "cylinder")]
    else:
        raise ValueError(f"{owner}: this <{geometry.tag}> is no shape")
    return Solid(link, geometry.tag, origin_of(element, owner), np.ptp(points, axis=0) / 2, points)


def mounting_surface(anatomy: Anatomy) -> Surface | None:
    """Return the floor under a robot that stands, or the surface that its base is fixed to.

    That is a table if the resting robot rises from its base, and a ceiling if it hangs from it.
    One that does both, such as a humanoid on a stand, has none.
    """
    model = anatomy.model
    heights = _resting_heights(anatomy)
    lowest, highest = min(h.min() for h in heights.values()), max(h.max() for h in heights.values())
    if anatomy.floating:
        if not solids(model):
            raise ColbagError("it has no collision shape to stand on; set `base` to fixed")
        for foot in anatomy.feet:
            ankle = [joint for joint in model.path_to(foot) if joint.kind in MOVING][-1]
            if not any(j is ankle for solid in solids(model) for j in model.path_to(solid.link)):
                raise ColbagError(
                    f"the foot {foot} has no collision shape to stand on; is its mesh missing?"
                )
        return Surface(float(lowest), 1)
    fixed = [name for name in model.links if all(j.kind not in MOVING for j in model.path_to(name))]
    base = np.concatenate([heights[name] for name in fixed])
    if lowest >= base.min() - _FLUSH:
        return Surface(float(base.min()), 1)
    return Surface(float(base.max()), -1) if highest <= base.max() + _FLUSH else None


def _resting_heights(anatomy: Anatomy) -> dict[str, Floats]:
    """Return the heights of each link's shapes, or else of its origin and its centre of mass."""
    model = anatomy.model
    tree, body_of = build_tree(model, anatomy.joints.names)
    work = tree.workspace()
    place(tree, work, anatomy.rest)
    heights = {}
    for name, link in model.links.items():
        poses = [(link.pose @ s.pose, s.points) for s in solids(model) if s.link == name]
        points = [points @ pose[:3, :3].T + pose[:3, 3] for pose, points in poses]
        at_zero = np.vstack(points or [link.pose[:3, 3], link.centre])
        placed = work[body_of[name]]
        heights[name] = at_zero @ placed[ROTATION + 2 : ROTATION + 9 : 3] + placed[SHIFT + 2]
    return heights


def sole_corners(anatomy: Anatomy, foot: str) -> Floats:
    """Return the four corners around all that a foot stands on, at zero pose."""
    model = anatomy.model
    ankle = [joint for joint in model.path_to(foot) if joint.kind in MOVING][-1]
    parts = [s for s in solids(model) if any(j is ankle for j in model.path_to(s.link))]
    poses = [(model.links[s.link].pose @ s.pose, s.points) for s in parts]
    centre = model.links[foot].pose[:3, 3]
    guess = centre + _USUAL_SOLE * abs(centre[2]) * _CORNERS * (1, 1, 0)
    points = np.vstack([own @ pose[:3, :3].T + pose[:3, 3] for pose, own in poses] or [guess])
    bottom = points[points[:, 2] < points[:, 2].min() + _TREAD * abs(centre[2])]
    (x0, y0, z), (x1, y1, _) = bottom.min(axis=0), bottom.max(axis=0)
    return np.array([(x, y, z) for x in (x0, x1) for y in (y0, y1)])
