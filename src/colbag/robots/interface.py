"""The one small interface behind which every robot stands, simulated or real."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from colbag.numeric import Floats

CALIBRATION_ONLY = "\n"
"""In a robot's ``setup``: a change after this mark voids a calibration, and no learned table."""
TORQUE_IS_OFF = "torque is off"
"""The words by which a fault, or the reason for a stop, tells that torque was cut."""


@dataclass(frozen=True)
class Joints:
    """The actuated joints, in the order of every array that a robot takes or gives.

    Units are rad, rad/s and N·m (m, m/s and N for a sliding joint). An absent limit is infinite.
    """

    names: tuple[str, ...]
    lower: Floats
    upper: Floats
    max_speed: Floats
    max_effort: Floats
    """The most that the servo can give: at stall, on its supply and within its limit."""
    max_temperature: Floats
    """In °C: where the servo shuts itself down."""
    grippers: tuple[str, ...] = field(default=(), kw_only=True)
    """The joints that the driver knows to be grippers."""


class Imu(NamedTuple):
    """One sample of an inertial measurement unit, in the frame of a link of the URDF."""

    link: str
    turning: tuple[float, float, float]
    """In rad/s."""
    force: tuple[float, float, float]
    """In m/s², and upwards at rest (REP 145)."""


@dataclass(slots=True)
class Reading:
    """One sample of all servos. What could not be read is NaN, never zero."""

    time: float
    """In s: simulated time, or the system clock for hardware. It may start anywhere."""
    position: Floats
    velocity: Floats
    effort: Floats
    """The torque that the servo exerts; positive drives the position up."""
    temperature: Floats
    voltage: Floats
    faults: dict[str, str] = field(default_factory=dict)
    """For each joint whose servo is silent, overheated or faulted: the cause, in words."""
    imu: Imu | None = None
    """With it, a robot that stands knows when it is tilted, falling or lying."""


class Robot(Protocol):
    """Position-controlled servos. A robot starts disabled, and then ignores ``command``.

    These members are optional:

    - ``simulated`` and ``setup``: see ``is_simulated`` and ``describe_setup``.
    - ``goal``: the goals that the servos hold right now, with NaN for one without torque.
    - ``release()``: switch all torque off at once, and ignore ``command`` until ``enable``.
    - ``control_rate``: how many times a second it can be read and commanded.
    """

    @property
    def joints(self) -> Joints: ...

    def read(self) -> Reading:
        """Return the next sample. A simulator advances by one control period to take it."""

    def enable(self) -> None:
        """Set each goal to the present position, then switch torque on at full effort.

        A servo that already holds a load keeps its goal, since it would sink otherwise.
        Raises ColbagError, and moves nothing, if the robot is not fit to move.
        """

    def command(self, position: Floats) -> None:
        """Set the goal positions, clipped to the joint limits. NaN keeps a joint's goal."""

    def hold(self) -> None:
        """Go to the safe state, and ignore ``command`` until the next ``enable``.

        The robot holds the measured position, at reduced effort where the servo allows it.
        Torque goes off only for a servo that is overheated or faulted. This never raises.
        """

    def close(self) -> None:
        """Go to the safe state, if enabled, and release the device."""


def is_simulated(robot: Robot) -> bool:
    """Return whether a robot has ``simulated = True``. Any other is taken for hardware."""
    return getattr(robot, "simulated", False) is True


def describe_setup(robot: Robot) -> str:
    """Return what a pain calibration depends on besides the URDF: a robot's ``setup``, if any."""
    return str(getattr(robot, "setup", ""))
