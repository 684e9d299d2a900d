"""What the simulated hand and the lesson tell those who watch."""

from typing import Literal

import msgspec

from colbag.storage import Document

Doing = Literal["resting", "guiding", "shoving", "teaching", "dragging"]
Outcome = Literal["waiting", "running", "reached", "missed"]


class HandState(Document):
    """``hand/state``: the ``force`` (N) on a ``point`` of a link, both in the world's frame."""

    FORMAT = "colbag hand state"

    doing: Doing = "resting"
    by_user: bool = False
    link: str = ""
    point: tuple[float, float, float] = (0.0, 0.0, 0.0)
    force: tuple[float, float, float] = (0.0, 0.0, 0.0)


class TrialResult(msgspec.Struct):
    number: int
    guided: bool
    reached: bool
    distance: float
    """In m, from the tip to the target as the trial ended."""


class LessonState(Document):
    """``task/lesson``, latched: the present trial, and the last ones that ended, oldest first."""

    FORMAT = "colbag lesson"

    trial: int
    outcome: Outcome
    guided: bool
    results: list[TrialResult]
