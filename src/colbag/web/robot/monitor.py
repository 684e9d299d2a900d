"""What has been heard of one robot, and how long ago."""

import math
from collections.abc import Callable, Mapping, Sequence
from time import monotonic

import numpy as np

from colbag.autonomy.messages import REFLEXES, Source
from colbag.numeric import Floats, Ints
from colbag.pain import feeling as f
from colbag.robots.sim.reports import HandState, LessonState
from colbag.web.robot.history import Events, Hurt, Traces

STALE = 1.0  # s after which a sample or a decision no longer counts
SILENT = 8.0  # s after which a node has stopped; a busy computer can hold one up for several
AFTERGLOW = 0.7  # s that a pain or a touch stays on show: giving way often ends it within a frame
_OLD_TEMPERATURE = 2.5  # s


class Monitor:
    def __init__(
        self,
        joints: Sequence[str],
        simulated: bool = False,
        task: str = "learner",
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.joints, self.simulated, self.task, self._clock = list(joints), simulated, task, clock
        self.traces, self.events = Traces(self.joints), Events()
        self.mode, self.mode_detail = "safe", "starting"
        self.sensor: f.Status = "fault"
        self.sensor_detail = f.STARTING
        self.has_moved = False
        """Whether the calibration in progress is past its random motion."""
        self.posture: f.Posture | None = None
        self.carrying: Sequence[str] = ()
        self.lesson: LessonState | None = None
        self.parameters: dict[str, float | bool] = {}
        self.forces: dict[str, Floats] = {}
        """What each hand feels, in N, in the frame of its link."""
        self.pain_cause = ""
        self.feeling: f.Feeling | None = None
        self.sorest = 0
        """The joint that last hurt most, or before any pain the one last touched."""
        self._unknown: Floats = np.full(len(joints), np.nan)
        self._threshold: Floats = self._unknown
        self._temperature: Floats = self._unknown
        self._limits: dict[str, float] = {}
        self._hurt_at = np.full(len(joints), -math.inf)
        self._touched_at = np.full(len(joints), -math.inf)
        self._hand, self._held = HandState(), HandState()
        self._hand_at = self._held_at = -math.inf
        self._decision: tuple[Source, str] = ("stop", "")
        self._felt_at = self._decided_at = self._reflex_at = self._temperature_at = -math.inf
        self._robot_at = self._sensor_at = self._step_at = clock()

    def _in_order(self, values: Mapping[str, float | None]) -> Floats:
        return np.array([values.get(name) for name in self.joints], float)

    def wake(self) -> None:
        """Begin to listen again. The last sample is old, and the silence since meant nothing."""
        self.feeling, self._robot_at = None, self._clock()

    def hear_robot(self) -> None:
        self._robot_at = self._clock()

    def hear_mode(self, mode: str, detail: str) -> None:
        if self.mode in ("paused", "resetting"):  # robot time stood still, so nothing has aged
            self._felt_at = self._decided_at = self._clock()
        self.mode, self.mode_detail = mode, detail

    def hear_sensor(self, status: f.Status, detail: str) -> None:
        if (status, detail) != (self.sensor, self.sensor_detail):
            self.has_moved = self.sensor_detail == f.MOVING and self.mode == "active"
            self.sensor, self.sensor_detail = status, detail
            self._step_at = self._sensor_at = self._clock()

    def hear_hand(self, hand: HandState) -> None:
        self._hand, self._hand_at = hand, self._clock()
        if any(hand.force):
            self._held, self._held_at = hand, self._hand_at

    def hear_force(self, link: str, force: Floats) -> None:
        self.forces[link] = np.nan_to_num(force, posinf=0.0, neginf=0.0)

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
        self._touched_at[feeling.flags & (f.TOUCH | f.PAIN) != 0] = now
        if hurting.any():
            self._hurt_at[hurting] = now
            self.pain_cause = f.explain(feeling.summary & f.HURT)
            # Heat and overload have limits of their own, which only the report gives in N·m.
            other = hurting & (feeling.flags & f.PAIN == 0)
            threshold = np.where(other, self._in_order(self._limits), threshold)
        elif feeling.summary & f.TOUCH and not self.events.recent:
            self.sorest = int(strain.argmax())
        if feeling.status != "ready":
            threshold = self._unknown
        temperature = (
            self._temperature if now - self._temperature_at < _OLD_TEMPERATURE else self._unknown
        )
        self.traces.add(feeling.time, strain * threshold, threshold, temperature)

    def hear_decision(self, source: Source, reason: str) -> None:
        now = self._decided_at = self._clock()
        if source in REFLEXES:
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

    def _since(self, time: float) -> float:
        return self._clock() - time

    @property
    def starting(self) -> bool:
        """Whether silence is to be expected, since the nodes may still be compiling."""
        if self.sensor == "fault" and self.sensor_detail not in (f.STARTING, f.ENDED):
            return False
        never_decided = self.mode_detail == "not enabled yet" and self._decided_at == -math.inf
        return self.sensor_detail == f.STARTING or self.mode_detail == "starting" or never_decided

    @property
    def seconds_in_step(self) -> float:
        """Since the pain sensor last changed its status."""
        return self._since(self._step_at)

    @property
    def robot_is_gone(self) -> bool:
        return self._since(self._robot_at) > SILENT

    @property
    def sensor_is_gone(self) -> bool:
        return self._since(self._sensor_at) > SILENT or self.sensor_detail == f.ENDED

    @property
    def feels(self) -> bool:
        """Whether there is a fresh, sound sample."""
        sound = self.feeling is not None and self.feeling.status != "fault"
        return sound and self._since(self._felt_at) <= STALE

    @property
    def touched(self) -> bool:
        return bool((self._touched_at > self._clock() - AFTERGLOW).any())

    def feels_in(self, joints: Ints) -> bool:
        """Whether any of these joints is touched or hurt by a load, in the last sample."""
        feeling = self.feeling if self.feels or self.mode == "paused" else None
        return feeling is not None and bool((feeling.flags[joints] & (f.TOUCH | f.PAIN)).any())

    @property
    def may_be_touched(self) -> bool:
        return self.sensor == "ready" and self.mode in ("active", "safe")

    @property
    def hand(self) -> HandState | None:
        return self._hand if self._since(self._hand_at) <= STALE else None

    @property
    def held(self) -> HandState | None:
        """What a hand did to the simulated robot just now, for as long as its pain is on show."""
        return self._held if self._since(self._held_at) < AFTERGLOW else None

    @property
    def decision(self) -> tuple[Source, str] | None:
        return self._decision if self._since(self._decided_at) <= STALE else None
