"""What the pain sensor makes of one sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from colbag.numeric import Floats, Ints

# A joint's flags. Plain integers, since compiled loops use them.
TOUCH = 1
PAIN = 2
OVERLOAD = 4
HEAT = 8
UNCOVERED = 16
NO_DATA = 32
FROZEN = 64
BAD_TIME = 128
STUCK_THERMOMETER = 256
HURT = PAIN | OVERLOAD | HEAT
FAULT = NO_DATA | FROZEN | BAD_TIME

_WORDS = {
    NO_DATA: "effort, position or speed is missing or NaN",
    FROZEN: "the effort reading is frozen",
    BAD_TIME: "time jumped back or stands still",
    PAIN: "load past the pain threshold",
    OVERLOAD: "load past the servo's overload limit",
    HEAT: "too hot",
    STUCK_THERMOMETER: "its thermometer seems stuck, so its heat is predicted",
    TOUCH: "touched",
    UNCOVERED: "moving outside what calibration covered",
}

Status = Literal["calibrating", "ready", "fault"]
Posture = Literal["mounted", "standing", "stepping", "held up", "falling", "lying"]
WATCHING = "feeling only stalls and heat while it learns from the work"
MOVING = "moving at random"  # the detail of a calibration while it collects samples
COMPUTING = "computing"  # while it plans that motion, or fits
UNCALIBRATED = "not calibrated yet"
ABANDONED = "calibration stopped"
# The details of a sensor that cannot feel, although nothing is broken.
STARTING, ENDED = "waiting for the robot", "the pain sensor has ended"


def explain(flags: int) -> str:
    """Put flags into words, gravest first."""
    if flags & HURT:
        flags &= ~TOUCH
    return "; ".join(words for flag, words in _WORDS.items() if flags & flag)


@dataclass(slots=True)
class Feeling:
    """All that the learners and the adjuster know of the robot at one moment."""

    time: float
    status: Status
    position: Floats
    strain: Floats
    """Each joint's load in units of its threshold, signed as the load pulls the joint."""
    flags: Ints
    summary: int
    """The flags of all joints together (eq. 3)."""
    touches: dict[int, Floats]
    """For each touched arm, by its index: the force on its tip (N, in the root's frame).

    Under ``default`` it is empty while anything hurts: a shove is no guidance.
    """
    external: Floats | None = None
    """The load that nothing explains, in pain thresholds, even where heat sets the strain."""
    weight: Floats | None = None
    """What each joint needs to hold its pose and its payload, in pain thresholds."""
    rest: Floats | None = None
    """A pose to rest in, with NaN for the joints that need not."""
    cause: str = ""
    """Of a fault, for those who cannot ask the sensor."""
    posture: Posture = "mounted"
    carrying: Sequence[int] = ()
    """Which of the anatomy's feet carry the robot."""
    fall: tuple[float, float, float] | None = None
    """While it falls: in which direction it set out, in the root's frame."""

    @property
    def pain(self) -> bool:
        return bool(self.summary & HURT) or self.status == "fault" or self.fall is not None

    def worst_joint(self) -> int:
        """Return the most strained of the joints that hurt."""
        flags, strain = self.flags.tolist(), self.strain.tolist()  # quicker, at this size
        hurt = (joint for joint, flag in enumerate(flags) if flag & HURT)
        return max(hurt, key=lambda joint: abs(strain[joint]), default=0)
