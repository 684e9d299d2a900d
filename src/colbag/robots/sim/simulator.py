"""The one interface of every physics engine: rigid links, contacts, and a torque on each joint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, get_args

from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.robots.model import MOVING, Joint, RobotModel

if TYPE_CHECKING:  # it loads the compiler, which reading the parameters should not wait for
    from colbag.robots.shapes import Surface

PHYSICS_STEP = 0.005  # s
FRICTION = 1.0  # between the robot and whatever it touches
SLAB = (10.0, 10.0, 1.0)  # m: half the size of the floor, table or ceiling

Engine = Literal["pybullet", "mujoco"]
ENGINES: tuple[Engine, ...] = get_args(Engine)
Point = Sequence[float]
Pose = tuple[Point, Point]
"""A position and an xyzw quaternion, in the world."""
UPRIGHT = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class World:
    """What an engine is built from. The robot's root starts at the origin."""

    model: RobotModel
    floating: bool
    surface: "Surface | None"
    gravity: Point
    armature: Floats
    """The inertia that each of ``driven_joints`` has besides that of the links."""
    mass_scales: Mapping[str, float]
    """For each link: its true mass and inertia over the URDF's."""


class Contact(NamedTuple):
    """Something presses on a link, at a point and with a force (N) in the world's frame."""

    link: int
    obstacle: int | None
    """None for the surface that the robot stands or is mounted on."""
    point: Point
    force: Point


class Simulator(Protocol):
    """Arrays are in the order of ``driven_joints``. Links do not collide with each other."""

    link_index: dict[str, int]

    def step(self, efforts: Floats) -> None:
        """Advance by one physics step."""

    def joint_state(self) -> tuple[Floats, Floats]:
        """Return the positions and the velocities."""

    def place(self, root: Pose, position: Floats) -> None:
        """Put the robot somewhere, at rest."""

    def link_pose(self, link: int) -> Pose: ...

    def link_velocity(self, link: int) -> tuple[Point, Point]:
        """Return the velocity of a link's centre of mass, and its turning rate, in the world."""

    def push(self, link: int, force: Point, point: Point) -> None:
        """Apply a force through the next step."""

    def set_mass(self, link: int, mass: float) -> None: ...

    def add_ball(self, centre: Point, radius: float) -> int:
        """Fix a ball in the world, and return its number."""

    def move_ball(self, ball: int, centre: Point) -> None: ...

    def contacts(self) -> list[Contact]:
        """Return those of the last step."""

    def close(self) -> None: ...


def open_simulator(engine: Engine, world: World) -> Simulator:
    """Load an engine, which until now has cost nothing, and build the world in it."""
    if engine not in ENGINES:
        raise ColbagError(f"there is no simulator `{engine}`; there are {', '.join(ENGINES)}")
    simulator: Simulator = import_module(f"colbag.robots.sim.{engine}_engine").SIMULATOR(world)
    return simulator


def installed_engines() -> list[Engine]:
    return [engine for engine in ENGINES if find_spec(engine)]


def driven_joints(model: RobotModel) -> list[Joint]:
    """Return the actuated joints, and after them those that mimic one."""
    mimics = [j for j in model.tree.values() if j.kind in MOVING and j.leader != j.name]
    return [*model.actuated, *mimics]


def slab_centre(surface: "Surface") -> Point:
    return 0.0, 0.0, surface.height - surface.side * SLAB[2]


def rotate(turn: Point, vector: Point) -> Point:
    """Turn a vector by an xyzw quaternion. SciPy's Rotation takes twenty times as long."""
    (x, y, z, w), (a, b, c) = turn, vector
    p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * p + y * r - z * q, b + w * q + z * p - x * r, c + w * r + x * q - y * p


def transform(pose: Pose, point: Point) -> Point:
    """Return where a point of a frame is in the world."""
    (x, y, z), (a, b, c) = pose[0], rotate(pose[1], point)
    return x + a, y + b, z + c


def inverse(turn: Point) -> Point:
    return -turn[0], -turn[1], -turn[2], turn[3]


def compose(first: Point, second: Point) -> Point:
    """Return the quaternion that turns by ``second`` and then by ``first``."""
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b + y * d + z * a - x * c,
        w * c + z * d + x * b - y * a,
        w * d - x * a - y * b - z * c,
    )
