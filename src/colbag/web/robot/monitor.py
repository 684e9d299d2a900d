"""What has been heard of one robot, how long ago, and how to put it in plain words."""

import math
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import Literal

import msgspec
import numpy as np

from colbag.autonomy.messages import Source
from colbag.numeric import Floats
from colbag.pain import feeling as f
from colbag.web.robot.history import Events, Hurt, Traces

STALE = 1.0  # s after which a sample or a decision no longer counts
SILENT = 2.5  # s after which a node has stopped; the robot reports once a second
AFTERGLOW = 0.7  # s that a pain stays on show: the reflex often ends it within a frame

_CONTROLLERS: dict[Source, str] = {
    "stop": "Safe state",
    "hold": "Holding still",
    "calibration": "Calibration",
    "task": "Task learner",
    "pain": "Pain learner",
    "innate": "Innate reflex",
    "stumble": "Stumble reflex",
    "fall": "Fall reflex",
}
_WILL_RECOVER = "This page resumes when it is back."


class Status(msgspec.Struct):
    level: Literal["fine", "touch", "pain", "busy", "unknown"]
    headline: str
    detail: str = ""


class Control(msgspec.Struct):
    source: Source | None
    who: str
    why: str


class Monitor:
    """``own_task`` says that an outside controller, not the task learner, gives the task."""

    def __init__(
        self, joints: Sequence[str], own_task: bool = False, clock: Callable[[], float] = monotonic
    ) -> None:
        self.joints, self._clock = list(joints), clock
        self.traces, self.events = Traces(self.joints), Events()
        self.mode, self.mode_detail = "safe", ""
        self.sensor: f.Status = "fault"
        self.sensor_detail = ""
        self.feeling: f.Feeling | None = None
        self.sorest = 0
        """The joint that last hurt most, or before any pain the one last touched."""
        self._names = dict(_CONTROLLERS)
        if own_task:
            self._names["task"] = "Your controller"
        self._unknown: Floats = np.full(len(joints), np.nan)
        self._threshold: Floats = self._unknown
        self._temperature: Floats = self._unknown
        self._limits: dict[str, float] = {}
        self._hurt_at = np.full(len(joints), -math.inf)
        self._why = ""
        self._decision: tuple[Source, str] = ("stop", "")
        self._felt_at = self._decided_at = self._reflex_at = self._temperature_at = -math.inf
        self._robot_at = self._sensor_at = clock()

    def _in_order(self, values: Mapping[str, float | None]) -> Floats:
        return np.array([values.get(name) for name in self.joints], float)

    def wake(self) -> None:
        """Begin to listen again. The last sample is old, and the silence since meant nothing."""
        self.feeling, self._robot_at = None, self._clock()

    def hear_robot(self) -> None:
        self._robot_at = self._clock()

    def hear_thresholds(self, torques: Mapping[str, float]) -> None:
        self._threshold = self._in_order(torques)

    def hear_temperatures(self, celsius: Mapping[str, float | None]) -> None:
        self._temperature, self._temperature_at = self._in_order(celsius), self._clock()

    def hear_report(self, hurts: Sequence[Hurt]) -> None:
        """Take the pain sensor's list of the joints that have hurt since its last report."""
        self._sensor_at = self._clock()
        self._limits = {hurt.joint: hurt.threshold for hurt in hurts}
        self.events.add(self._sensor_at, hurts)
        if hurts and (worst := self.events.recent[0].worst.joint) in self.joints:
            self.sorest = self.joints.index(worst)

    def hear_feeling(self, feeling: f.Feeling) -> None:
        now = self._felt_at = self._sensor_at = self._clock()
        self.feeling = feeling
        if feeling.status == "fault" or not math.isfinite(feeling.time):
            return
        strain, threshold = np.abs(feeling.strain), self._threshold
        hurting = feeling.flags & f.HURT != 0
        if hurting.any():
            self._hurt_at[hurting] = now
            self._why = f.explain(feeling.summary & f.HURT)
            # Heat and overload have limits of their own, which only the report gives in N·m.
            other = hurting & (feeling.flags & f.PAIN == 0)
            threshold = np.where(other, self._in_order(self._limits), threshold)
        elif feeling.summary & f.TOUCH and not self.events.recent:
            self.sorest = int(strain.argmax())
        if feeling.status != "ready":
            threshold = self._unknown
        temperature = self._temperature if now - self._temperature_at < SILENT else self._unknown
        self.traces.add(feeling.time, strain * threshold, threshold, temperature)

    def hear_decision(self, source: Source, reason: str) -> None:
        now = self._decided_at = self._clock()
        if source in ("pain", "innate"):
            self._reflex_at = now
        elif source != "stop" and now - self._reflex_at < AFTERGLOW:
            return
        self._decision = (source, reason)

    def hurting(self) -> list[int]:
        """Return the joints to show in pain, the sorest first."""
        joints = np.flatnonzero(self._hurt_at > self._clock() - AFTERGLOW).tolist()
        if self.mode == "paused" and self.feeling:
            joints = np.flatnonzero(self.feeling.flags & f.HURT).tolist()
        return sorted(joints, key=lambda joint: joint != self.sorest)

    def status(self) -> Status:
        """Say how the robot is. "No pain" takes a fresh sample from a sensor that is ready."""
        now, feeling = self._clock(), self.feeling
        if now - self._robot_at > SILENT:
            return Status(
                "unknown", "The robot has stopped", f"Nothing is heard of it. {_WILL_RECOVER}"
            )
        if now - self._sensor_at > SILENT:
            detail = f"Nothing can tell whether the robot is in pain. {_WILL_RECOVER}"
            return Status("unknown", "The pain sensor has stopped", detail)
        if self.mode in ("paused", "resetting"):
            return Status("busy", self.mode.capitalize(), _sentence(self.mode_detail))
        if self.sensor == "fault" or (feeling and feeling.status == "fault"):
            return Status("unknown", "The pain sensor has a fault", _sentence(self.sensor_detail))
        if feeling is None or now - self._felt_at > STALE:
            return Status("unknown", "No fresh readings", "Waiting for the next sample.")
        if hurting := self.hurting():
            count = f" {len(hurting)} joints hurt." if len(hurting) > 1 else ""
            return Status(
                "pain", f"Pain in {self.joints[hurting[0]]}", _sentence(self._why) + count
            )
        if self.mode == "safe":
            return Status("busy", "Stopped in its safe state", _sentence(self.mode_detail))
        if feeling.status == "calibrating":
            detail = _sentence(self.sensor_detail) or "Moving at random to learn its normal loads."
            return Status("busy", "Calibrating", detail)
        if feeling.summary & f.TOUCH:
            return Status("touch", "Touched", "Every load is below its pain threshold.")
        return Status("fine", "No pain", "Nothing is touching the robot.")

    def control(self) -> Control:
        """Say who moves the robot, and why."""
        if self._clock() - self._robot_at > SILENT:
            return Control(None, "Unknown", "the robot is silent")
        if self.mode in ("paused", "resetting"):
            return Control(None, "Nobody", f"the robot is {self.mode}")
        if self.mode == "watching":
            return Control(None, "Its own controller", "colbag only watches")
        if self._clock() - self._decided_at > STALE:
            return Control(None, "Unknown", "the action adjuster is silent")
        source, reason = self._decision
        return Control(source, self._names[source], reason)


def _sentence(text: str) -> str:
    """A first word that may be a topic's or a joint's name keeps its case."""
    first = text.partition(" ")[0]
    return text and f"{text[0].upper() if first.isalpha() else text[0]}{text[1:].rstrip('.')}."
