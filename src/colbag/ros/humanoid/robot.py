"""The ``robot`` node: a back end's readings go out, and the adjuster's commands come in."""

import array
import math
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from msgspec.structs import replace
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from colbag.autonomy.messages import Mode
from colbag.errors import ColbagError
from colbag.logs.temperatures import Temperatures
from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy, find_anatomy
from colbag.robots.interface import Joints, Reading
from colbag.robots.model import load_model
from colbag.ros.humanoid import diagnostics
from colbag.ros.humanoid.graph import HUMANOID, RobotParameters
from colbag.ros.humanoid.stamps import set_stamp
from colbag.ros.humanoid.wire import CAUSE_FOLLOWS, Faults, RobotInfo, RobotState
from colbag.ros.network import advice_for_tools
from colbag.ros.node import LATCHED, RELIABLE, ColbagNode
from colbag.ros.process import run_executable

_TEMPERATURE_PERIOD = 0.2  # s of robot time


class Backend(Protocol):
    """Built from the node. It keeps time, and calls ``describe``, ``announce`` and ``publish``."""

    def obey(self, command: JointTrajectory, cause: str) -> None:
        """Take a message from ``joint_trajectory``. One without points asks for the safe state."""

    def summary(self) -> dict[str, Any]: ...

    def close(self) -> None: ...


class RobotNode(ColbagNode[RobotParameters]):
    GRAPH, EXECUTABLE = HUMANOID, "robot"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__(node_name, **options)
        if advice := advice_for_tools(get_rmw_implementation_identifier()):
            self.warn(advice, kind="network")
        self.model = load_model(self.settings.model_source)
        self.state = RobotState("safe", "starting")
        self._names: list[str] = []
        self._reading: Reading | None = None
        self._temperature_time = -math.inf
        self._message = JointState()
        self._joint_states: Any = None
        self._publish_info = self.json_publisher("robot/info", LATCHED)
        self._publish_state = self.json_publisher("robot/state", LATCHED)
        self._diagnostics = diagnostics.Diagnostics(self)
        self._faults: dict[str, str] = {}
        self._watches = self.settings.task == "watch"
        kind = "simulation" if self.settings.backend == "sim" else "hardware"
        if self._watches:  # the topics below belong to the robot's own nodes
            kind = "watching"
        else:
            self._publish_temperatures = self.json_publisher("joint_temperatures")
            self._publish_faults = self.json_publisher("robot/faults", LATCHED)
            self._description = self.create_publisher(String, "robot_description", LATCHED)
            self._description.publish(String(data=self.model.urdf))  # a view can draw it already
            self.create_subscription(JointTrajectory, "joint_trajectory", self._obey, RELIABLE)
        self.backend: Backend = import_module(f"colbag.ros.humanoid.{kind}").BACKEND(self)
        self.every(1.0, self._diagnose)

    def _obey(self, command: JointTrajectory) -> None:
        command.header.frame_id, _, cause = command.header.frame_id.partition(CAUSE_FOLLOWS)
        self.backend.obey(command, cause)

    def configure(self, settings: RobotParameters) -> None:
        reconfigure = getattr(self.backend, "reconfigure", None)
        if reconfigure is None:
            raise ColbagError("only a simulation has a speed and a hand")
        before, self.settings = self.settings, settings
        reconfigure(before)

    def find_anatomy(self, joints: Joints | None = None) -> Anatomy:
        """Return the robot's limbs. ``joints`` are the driven ones, if not all of the URDF's."""
        settings = self.settings
        return find_anatomy(self.model, joints, settings.base, settings.arms, settings.grippers)

    def describe(
        self, anatomy: Anatomy, timeout: float, setup: str, converted: bool = False
    ) -> None:
        """Tell the other nodes which robot this is. See ``RobotInfo``."""
        self._names = self._message.name = list(anatomy.joints.names)
        backend, task = self.settings.backend, self.settings.task
        info = RobotInfo.of(anatomy, "watch" if self._watches else backend, task, timeout, setup)
        self._publish_state(self.state)
        self._publish_info(replace(info, converted=converted))

    def announce(self, mode: Mode, detail: str = "", goal: Floats | None = None) -> None:
        """Say on ``robot/state`` and ``diagnostics`` what the robot does now, and why."""
        if (mode, detail) != (self.state.mode, self.state.detail):
            self.state = RobotState(mode, detail, None if goal is None else goal.tolist())
            self._publish_state(self.state)
            self._diagnose()

    def publish(self, reading: Reading, topic: str = "joint_states") -> None:
        """Send a reading on ``joint_states`` and, less often, ``joint_temperatures``."""
        if self._joint_states is None:  # a bridge to another driver must not count as a source
            self._joint_states = self.create_publisher(JointState, topic, RELIABLE)
        message, self._reading = self._message, reading
        if reading.faults != self._faults:
            self._faults = dict(reading.faults)
            self._publish_faults(Faults(self._faults))
        set_stamp(message.header.stamp, reading.time)
        message.position = array.array("d", reading.position.tobytes())
        message.velocity = array.array("d", reading.velocity.tobytes())
        message.effort = array.array("d", reading.effort.tobytes())
        if abs(reading.time - self._temperature_time) >= _TEMPERATURE_PERIOD:
            self._temperature_time = reading.time
            celsius = dict(zip(self._names, reading.temperature.tolist(), strict=True))
            self._publish_temperatures(Temperatures(reading.time, celsius))
        self._joint_states.publish(message)

    def goal_of(self, command: JointTrajectory) -> Floats:
        """Return a command's first point for all joints, with NaN for those that it leaves out."""
        positions = command.points[0].positions
        if len(positions) != len(command.joint_names):
            raise ColbagError("joint_trajectory: a point needs one position for each joint name")
        if command.joint_names == self._names:
            return np.array(positions)
        named = dict(zip(command.joint_names, positions, strict=True))
        return np.array([named.get(name, math.nan) for name in self._names])

    def _diagnose(self) -> None:
        servos = []
        if (reading := self._reading) and self.count_subscribers("diagnostics"):
            for j, name in enumerate(self._names):
                fault = reading.faults.get(name)
                values = {
                    "temperature": f"{reading.temperature[j]:.0f} C",
                    "voltage": f"{reading.voltage[j]:.1f} V",
                }
                level = diagnostics.ERROR if fault else diagnostics.OK
                servos.append(diagnostics.status(level, f"servo {name}", fault or "ok", values))
        level = diagnostics.ERROR if self.state.mode == "safe" else diagnostics.OK
        headline = ": ".join(filter(None, (self.state.mode, self.state.detail)))
        self._diagnostics.report(level, headline, *servos)

    def summary(self) -> dict[str, Any]:
        return self.backend.summary()

    def close(self) -> None:
        self.backend.close()


NODE = RobotNode


def main() -> int:
    return run_executable(NODE)
