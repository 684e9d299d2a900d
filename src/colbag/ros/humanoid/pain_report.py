"""Put the pain sensor's findings on the topics that people read."""

import array
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from colbag.numeric import Floats
from colbag.pain import feeling as f
from colbag.pain.detector import Detector
from colbag.ros.humanoid import diagnostics
from colbag.ros.humanoid.stamps import set_stamp
from colbag.ros.humanoid.wire import SensorStatus
from colbag.ros.node import LATCHED, RELIABLE
from colbag.ros.process import AnyNode

_PERIOD = 0.1  # s
_CALM = 1.0  # s between two reports on the joints, unless there is news
_MOST_JOINTS = 4  # that are given a line; the headline names them all
_QUIET_LOG = 5.0  # s after a logged pain in which no other is logged


class PainReport:
    """Until the first sample it reports a fault: no news is not good news."""

    def __init__(self, node: AnyNode) -> None:
        self._node = node
        self.status = SensorStatus("fault", f.STARTING)
        self.pain = True
        self.events = 0
        self._names: Sequence[str] = ()
        self._detector: Detector | None = None
        self._hurt: list[f.Feeling] = []  # since the last report, so no short pain is missed
        self._latest: f.Feeling | None = None
        self._logged_at = -_QUIET_LOG
        self._plotted = False
        self._told: object = None
        self._told_at = -_CALM
        self._torques = JointState()
        self._pain = node.create_publisher(Bool, "pain", RELIABLE)
        self._joints = node.create_publisher(DiagnosticArray, "pain/joints", RELIABLE)
        self._digest = node.create_publisher(DiagnosticArray, "pain/joints/digest", RELIABLE)
        self._threshold = node.create_publisher(JointState, "pain/threshold", LATCHED)
        self._external = node.create_publisher(JointState, "pain/external_torque", RELIABLE)
        self._publish_status = node.json_publisher("pain/status", LATCHED)
        self._diagnostics = diagnostics.Diagnostics(node)
        self._publish_status(self.status)
        node.every(_PERIOD, self._report)
        node.every(1.0, self._diagnose)

    def use(self, names: Sequence[str], detector: Detector | None) -> None:
        self._names = self._torques.name = list(names)
        self._detector, self._hurt, self._latest = detector, [], None
        self.show_thresholds()

    def show_thresholds(self) -> None:
        if self._detector:
            self._publish_torques(self._threshold, self._detector.threshold)

    def _publish_torques(self, publisher: Any, torques: Floats) -> None:
        self._torques.effort = array.array("d", torques.tobytes())
        publisher.publish(self._torques)

    def update(self, feeling: f.Feeling, detail: str) -> None:
        self._latest = feeling
        if feeling.summary & f.HURT:
            self._hurt.append(feeling)  # compared later: the reflex is waiting now
        if feeling.pain != self.pain:
            self.pain = feeling.pain
            self.events += self.pain and feeling.status != "fault"
            self._pain.publish(Bool(data=self.pain))
        if (feeling.status, detail) != (self.status.status, self.status.detail):
            self.status = SensorStatus(feeling.status, detail)
            self._publish_status(self.status)
            self._diagnose()
            if feeling.status == "fault" and detail != f.ENDED:
                self._node.warn(f"fault: {detail}", kind="fault")
        if self._plotted and self._detector:
            set_stamp(self._torques.header.stamp, feeling.time)
            self._publish_torques(self._external, self._detector.external)

    def _diagnose(self) -> None:
        level = diagnostics.ERROR if self.status.status == "fault" else diagnostics.OK
        self._diagnostics.report(level, self._headline())

    def _headline(self) -> str:
        return ": ".join(filter(None, (self.status.status, self.status.detail)))

    def _report(self) -> None:
        self._pain.publish(Bool(data=self.pain))
        self._plotted = self._external.get_subscription_count() > 0
        feeling = max(self._hurt, key=lambda one: np.abs(one.strain).max(), default=self._latest)
        self._hurt = []
        if feeling and feeling.summary & f.HURT and time.monotonic() > self._logged_at + _QUIET_LOG:
            self._logged_at = time.monotonic()
            worst = feeling.worst_joint()
            flags, facts = int(feeling.flags[worst]), self._facts(feeling, worst)
            if flags & f.HURT == f.HEAT:
                facts = {key: facts[key] for key in facts.keys() & {"temperature"}}
            words = [f.explain(flags & f.HURT), *map(" ".join, facts.items())]
            self._node.say(f"pain in {self._names[worst]}: {', '.join(words)}")
        hurts = int(feeling.summary) & f.HURT if feeling else 0
        news, now = (hurts, self.status, self._joints.get_subscription_count()), time.monotonic()
        if news[-1] and (news != self._told or now >= self._told_at + _CALM):
            self._told, self._told_at = news, now
            self._joints.publish(self._joint_report(feeling, _MOST_JOINTS))
        if self._digest.get_subscription_count():
            self._digest.publish(self._joint_report(feeling, len(self._names)))

    def _facts(self, feeling: f.Feeling, joint: int) -> dict[str, str]:
        if self._detector is None:
            return {"load": f"{abs(feeling.strain[joint]):.0%} of the calibration ceiling"}
        flags, detector = feeling.flags[joint], self._detector
        limit = detector.limit(joint, int(flags))
        heat = {"temperature": f"{detector.temperature[joint]:.0f} C"} if flags & f.HEAT else {}
        load = f"{abs(feeling.strain[joint]) * limit:.3f} Nm"
        return heat | {"load": load, "threshold": f"{limit:.3f} Nm"}

    def _joint_report(self, feeling: f.Feeling | None, most: int) -> DiagnosticArray:
        """One line for the robot, then one for each of the worst joints that hurt or fail."""
        report, lines, hurting, milder = DiagnosticArray(), [], [], {}
        if feeling:
            set_stamp(report.header.stamp, feeling.time)
            flags, names = feeling.flags, np.array(self._names)
            order = np.argsort(-np.abs(feeling.strain))
            hurting = [self._names[j] for j in order if flags[j] & f.HURT]
            for j in [j for j in order if flags[j] & (f.HURT | f.FAULT)][:most]:
                facts = {} if flags[j] & f.FAULT else self._facts(feeling, j)
                cause = f.explain(int(flags[j]))
                lines.append(diagnostics.status(diagnostics.ERROR, self._names[j], cause, facts))
            milder = {
                f.explain(flag): ", ".join(names[flags & flag > 0])
                for flag in (f.TOUCH, f.UNCOVERED, f.STUCK_THERMOMETER)
                if feeling.summary & flag and not feeling.pain
            }
        headline = "no pain" if self.status.status == "ready" else self._headline()
        headline = f"pain in {', '.join(hurting)}" if hurting else headline
        level = diagnostics.ERROR if hurting or self.pain else diagnostics.OK
        report.status = [diagnostics.status(level, "robot", headline, milder), *lines]
        return report
