"""The limits that every goal passes, in order. Each leaves a goal alone unless it has cause."""

from dataclasses import dataclass
from typing import Protocol

from colbag.numeric import Floats
from colbag.pain.feeling import Feeling


@dataclass(slots=True)
class Situation:
    """What the limits know at one sample."""

    feeling: Feeling
    step: float
    """Seconds since the sample before."""
    last_goal: Floats
    relief: Floats | None
    """The pain learner's joint velocities, if it has proposed any."""
    task_goal: Floats
    task_move: Floats
    """By how much the task's own goal has moved."""
    task_speed: float
    """In rad/s: how fast the task has lately been."""


class Limit(Protocol):
    reason: str
    """Why it last changed a goal."""

    def observe(self, situation: Situation) -> None:
        """Learn from a sample. This is called once for each."""

    def restrict(self, situation: Situation, goal: Floats) -> Floats:
        """Return the goal itself, or a new array that is allowed. This remembers nothing."""
