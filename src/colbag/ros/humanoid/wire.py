"""The versioned JSON that the humanoid's nodes exchange, and the values that it stands for.

A ``Feeling`` travels as a ``FeelingMessage``, and likewise a ``Proposal`` and a ``Decision``, with
the same names for their fields. A new field goes last and has a default, so that a message
without it stays valid.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from colbag.autonomy.messages import Decision, Mode, Proposal, Source
from colbag.errors import ColbagError
from colbag.logs.temperatures import Temperatures as Temperatures
from colbag.numeric import Floats
from colbag.pain.feeling import Feeling, Posture, Status
from colbag.robots.anatomy import Anatomy, find_anatomy
from colbag.robots.interface import CALIBRATION_ONLY, Joints
from colbag.robots.model import parse_model
from colbag.ros.humanoid.graph import Task
from colbag.storage import Document

Numbers = list[float | None]
"""JSON has neither NaN nor infinity; both travel as null."""
Point = tuple[float, float, float]


def _array(values: Sequence[float | None], count: int, null: float = math.nan) -> Floats:
    if len(values) != count:
        raise ColbagError(f"a message has {len(values)} values for a robot of {count} joints")
    array = np.array(values, float)
    return array if math.isnan(null) else np.nan_to_num(array, nan=null, posinf=null, neginf=null)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


CONVERTED_STATES = "robot/joint_states"
"""Where another driver's joint states come out again, with their efforts in N·m."""
CAUSE_FOLLOWS = ": "
"""In the ``frame_id`` of a call to stop, between the adjuster's name and its reason."""


def _listed(values: Floats | None) -> Any:
    return None if values is None else values.tolist()


class RobotInfo(Document):
    """``robot/info``, latched: which robot this is. The other nodes start over when it changes."""

    FORMAT = "colbag robot"

    backend: str
    task: Task
    identity: str
    """Names the folder of the robot's calibration and tables."""
    timeout: float
    """Seconds of silence after which a node counts as lost."""
    urdf: str
    joints: list[str]
    limits: tuple[Numbers, Numbers, Numbers, Numbers, Numbers]
    floating: bool
    arms: list[str]
    grippers: list[str]
    setup: str = ""
    """Whatever else a calibration depends on, such as the servo map or the simulated servos."""
    converted: bool = False
    """Whether to read ``CONVERTED_STATES`` in place of ``joint_states``."""

    @classmethod
    def of(
        cls, anatomy: Anatomy, backend: str, task: Task, timeout: float, setup: str
    ) -> "RobotInfo":
        joints = anatomy.joints
        grippers = [joints.names[j] for j in anatomy.grippers]
        # What a simulated robot has learned stays with it when the model of its servos changes.
        lasting = "" if backend == "sim" else setup.partition(CALIBRATION_ONLY)[0]
        facts = repr((lasting, joints.names, anatomy.floating, grippers))
        limits = (joints.lower, joints.upper, joints.max_speed, joints.max_effort)
        return cls(
            backend,
            task,
            f"{anatomy.model.fingerprint}/{backend}-{_short_hash(facts)}",
            timeout,
            anatomy.model.urdf,
            list(joints.names),
            tuple(limit.tolist() for limit in (*limits, joints.max_temperature)),
            anatomy.floating,
            [arm.link for arm in anatomy.arms],
            grippers,
            setup,
        )

    @property
    def calibration_key(self) -> str:
        """Differs between any two robots that must not share a calibration."""
        more = self.simulated or CALIBRATION_ONLY in self.setup
        return f"{self.identity}+{_short_hash(self.setup)}" if more else self.identity

    @property
    def simulated(self) -> bool:
        return self.backend == "sim"

    @property
    def switches_torque(self) -> bool:
        """Whether the servos may have no torque until the robot is enabled."""
        return self.backend not in ("sim", "ros2_control", "watch") or self.converted

    def anatomy(self) -> Anatomy:
        nulls = (-math.inf, math.inf, math.inf, math.inf, math.inf)
        limits = (_array(v, len(self.joints), n) for v, n in zip(self.limits, nulls, strict=True))
        joints = Joints(tuple(self.joints), *limits)
        base: Literal["floating", "fixed"] = "floating" if self.floating else "fixed"
        return find_anatomy(parse_model(self.urdf), joints, base, self.arms, self.grippers)


class RobotState(Document):
    """``robot/state``, latched. Only an active robot obeys; a paused or resetting one is silent."""

    FORMAT = "colbag robot state"

    mode: Mode
    detail: str = ""
    goal: Numbers | None = None
    """What the servos held as the robot became active, if its driver tells."""

    def goal_of(self, count: int) -> Floats | None:
        return _array(self.goal, count) if self.goal and len(self.goal) == count else None


class Faults(Document):
    """``robot/faults``, latched: what the driver knows of each servo that is silent or unwell."""

    FORMAT = "colbag faults"

    causes: dict[str, str]


class SensorStatus(Document):
    """``pain/status``, latched."""

    FORMAT = "colbag pain status"

    status: Status
    detail: str = ""


class Stance(Document):
    """``pain/stance``, latched: what carries the robot."""

    FORMAT = "colbag stance"

    posture: Posture
    carrying: list[str]
    """The links of the feet that carry it."""


class Places(Document):
    """``pain/places``, latched: where a hand was hurt and now arrives slowly. Root's frame."""

    FORMAT = "colbag places"

    points: list[Point]


class FeelingMessage(Document):
    """``touch``: a Feeling, once for each sample."""

    FORMAT = "colbag touch"

    time: float
    status: Status
    summary: int
    touches: dict[int, Point]
    flags: list[int]
    strain: Numbers
    position: Numbers
    external: Numbers | None = None
    weight: Numbers | None = None
    rest: Numbers | None = None
    cause: str = ""
    posture: Posture = "mounted"
    carrying: Sequence[int] = ()
    fall: Point | None = None

    @classmethod
    def of(cls, feeling: Feeling) -> "FeelingMessage":
        return cls(
            feeling.time,
            feeling.status,
            feeling.summary,
            {arm: force.tolist() for arm, force in feeling.touches.items()},
            feeling.flags.tolist(),
            feeling.strain.tolist(),
            feeling.position.tolist(),
            _listed(feeling.external),
            _listed(feeling.weight),
            _listed(feeling.rest),
            feeling.cause,
            feeling.posture,
            feeling.carrying,
            feeling.fall,
        )

    def feeling(self, count: int) -> Feeling:
        position, strain = _array(self.position, count), _array(self.strain, count)
        whole = len(self.flags) == count and None not in self.position and None not in self.strain
        return Feeling(
            self.time,
            self.status if whole else "fault",
            position,
            strain,
            np.array(self.flags, np.int64),
            self.summary,
            {arm: np.array(force) for arm, force in self.touches.items()},
            None if self.external is None else _array(self.external, count),
            None if self.weight is None else _array(self.weight, count),
            None if self.rest is None else _array(self.rest, count),
            self.cause,
            self.posture,
            self.carrying,
            self.fall,
        )


class ProposalMessage(Document):
    """``task/proposal`` and ``pain/proposal``: a Proposal, in answer to each ``touch``."""

    FORMAT = "colbag proposal"

    time: float
    state: str = ""
    action: str = ""
    probability: float = 0.0
    velocity: list[float] | None = None

    @classmethod
    def of(cls, proposal: Proposal) -> "ProposalMessage":
        velocity = None if proposal.velocity is None else proposal.velocity.tolist()
        return cls(proposal.time, proposal.state, proposal.action, proposal.probability, velocity)

    def proposal(self, count: int) -> Proposal:
        velocity = None if self.velocity is None else _array(self.velocity, count)
        return Proposal(self.time, velocity, self.state, self.action, self.probability)


class DecisionMessage(Document):
    """``action``: a Decision, whose goal travels on ``joint_trajectory``."""

    FORMAT = "colbag action"

    time: float
    source: Source
    reason: str

    @classmethod
    def of(cls, decision: Decision) -> "DecisionMessage":
        return cls(decision.time, decision.source, decision.reason)

    def decision(self) -> Decision:
        return Decision(self.time, self.source, self.reason, None)


class Reward(Document):
    """``task/reward``: the task's evaluation of a sample, from -1 to 1."""

    FORMAT = "colbag reward"

    time: float
    value: float


class Goal(Document):
    """``task/goal``: where a teacher wants the first arm's tip, and how the trial went."""

    FORMAT = "colbag goal"

    target: Point
    outcome: Literal["waiting", "running", "reached", "missed"]
    obstacles: tuple[tuple[Point, float], ...] = ()
    """Centre and radius of each ball, for display. The learner has to feel them."""


class HandTarget(Document):
    """``hand/target``: pull a link's ``point`` (in the link's frame) to a place in the world."""

    FORMAT = "colbag hand target"

    link: str
    point: Point
    target: Point
