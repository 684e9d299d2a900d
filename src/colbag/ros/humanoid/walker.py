"""The ``walker`` node: an ordinary outside controller, which walks as ``cmd_vel`` says."""

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from colbag.autonomy.messages import LONGEST_GAP
from colbag.errors import ColbagError
from colbag.robots.anatomy import Anatomy
from colbag.robots.gait import Gait
from colbag.ros.humanoid.client import RobotClient
from colbag.ros.humanoid.graph import WalkerParameters
from colbag.ros.humanoid.stamps import seconds
from colbag.ros.humanoid.wire import RobotInfo, SensorStatus
from colbag.ros.node import LATCHED, RELIABLE, SENSOR
from colbag.ros.process import run_executable

_PERIOD = 0.019  # s between goals, or as near as the samples allow
_LABEL = "walker"


class WalkerNode(RobotClient[WalkerParameters]):
    EXECUTABLE = "walker"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__(node_name, **options)
        self._gait: Gait | None = None
        self._wanted, self._wanted_at, self._time = (0.0, 0.0), -math.inf, -math.inf
        self._ready = False
        self._blocked: tuple[float, float] | None = None
        self._goal = JointTrajectory(points=[JointTrajectoryPoint()])
        self._goal.header.frame_id = _LABEL
        self._goals = self.create_publisher(JointTrajectory, "task/joint_trajectory", RELIABLE)
        self.create_subscription(Twist, "cmd_vel", self._on_wish, SENSOR)
        self.create_subscription(JointState, "joint_states", self._on_sample, SENSOR)
        self.create_subscription(DiagnosticArray, "task/status", self._on_outcome, RELIABLE)
        self.json_subscription("pain/status", SensorStatus, self._on_sensor, LATCHED)

    def serve(self, info: RobotInfo, anatomy: Anatomy) -> None:
        try:
            self._gait, self._legs = Gait(anatomy), anatomy.legs
        except ColbagError as error:
            raise ColbagError(f"task walk: {error}") from error
        self._goal.joint_names = [info.joints[j] for j in self._legs]
        self.say("standing; publish a geometry_msgs/Twist on cmd_vel, and keep publishing")

    def on_mode(self) -> None:
        if self._gait and self.robot_state.mode in ("safe", "resetting"):
            self._gait.stop()

    def _on_sensor(self, status: SensorStatus) -> None:
        self._ready = status.status == "ready"

    def _on_wish(self, message: Twist) -> None:
        wanted = message.linear.x, message.angular.z
        if not math.isfinite(sum(wanted)):
            self.warn("cmd_vel is not finite; stopping", kind="wish")
            wanted = 0.0, 0.0
        self._wanted, self._wanted_at = wanted, time.monotonic()

    def _on_outcome(self, report: DiagnosticArray) -> None:
        for line in report.status:
            if (line.hardware_id, line.name) == (_LABEL, "held_up") and not self._blocked:
                self._blocked = self._wanted
                self.say(f"stopping until cmd_vel stops or turns round: {line.message}")

    def _pace(self) -> tuple[float, float]:
        if time.monotonic() - self._wanted_at > self.settings.cmd_vel_timeout:
            self._wanted = 0.0, 0.0
        blocked, wanted = self._blocked, self._wanted
        if blocked and self._gait and self._gait.standing:
            leading = 0 if blocked[0] else 1
            self._blocked = blocked if blocked[leading] * wanted[leading] > 0 else None
        return (0.0, 0.0) if self._blocked else wanted

    def _on_sample(self, message: JointState) -> None:
        gait, now = self._gait, seconds(message.header.stamp)
        if not (gait and self._ready and self.robot_state.mode == "active"):
            return
        if 0 <= (step := now - self._time) < _PERIOD:
            return
        self._time, pace = now, self._pace()
        if any(pace) or not gait.standing:
            pose = gait.step(*pace, step if 0 < step < LONGEST_GAP else _PERIOD)
            self._goal.points[0].positions = pose[self._legs].tolist()
            self._goals.publish(self._goal)


NODE = WalkerNode


def main() -> int:
    return run_executable(NODE)
