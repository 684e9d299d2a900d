"""What the learners and the adjuster tell each other. Times are those of the sample."""

from dataclasses import dataclass
from typing import Literal, Protocol

from colbag.numeric import Floats
from colbag.pain.feeling import Feeling

LONGEST_GAP = 0.1  # s between samples; nothing that was begun outlives a longer one
FALLEN = "it has fallen, and lies still until it is enabled again"

Source = Literal["stop", "hold", "calibration", "task", "pain", "innate", "stumble", "fall"]
REFLEXES: tuple[Source, ...] = ("pain", "innate", "stumble", "fall")
LearnerName = Literal["task", "pain"]
Mode = Literal["active", "safe", "paused", "resetting", "watching"]
"""Only an active robot obeys. A paused or resetting one sends no samples.
A watched one is driven by others."""


@dataclass(slots=True)
class Proposal:
    """A learner's answer to one sample. Without a ``velocity`` it asks for nothing."""

    time: float
    velocity: Floats | None = None
    state: str = ""
    action: str = ""
    probability: float = 0.0


@dataclass(slots=True)
class Decision:
    """Who controls the robot, and why. A ``goal`` of None asks for the safe state."""

    time: float
    source: Source
    reason: str
    goal: Floats | None


@dataclass(slots=True)
class Trial:
    """One action in one state, which counts only if the robot carried it out throughout."""

    state: int
    action: int
    probability: float
    start: float
    carried_out: bool = False


class Learner(Protocol):
    def propose(self, feeling: Feeling) -> Proposal: ...
    def observe(self, decision: Decision) -> None: ...
    def cancel(self) -> None: ...
