"""A Robot that is the user's own ros2_control stack: its joint states in, its controller out."""

import array
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, MultiArrayLayout
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from colbag.errors import ColbagError
from colbag.numeric import Floats
from colbag.pain.assembly import JointAssembler, Sample, warm_up
from colbag.robots.checks import PositionScreen, unreadable
from colbag.robots.interface import CALIBRATION_ONLY, Joints, Reading
from colbag.robots.servos.efforts import Efforts
from colbag.robots.servos.makers import model_named
from colbag.robots.servos.strain import STILL, Lasting
from colbag.ros.humanoid.controller_watch import ControllerWatch
from colbag.ros.humanoid.stamps import seconds
from colbag.ros.humanoid.watchdog import Watchdog
from colbag.ros.humanoid.wire import CONVERTED_STATES
from colbag.ros.node import RELIABLE, SENSOR

if TYPE_CHECKING:
    from colbag.ros.humanoid.hardware_parameters import HardwareParameters
    from colbag.ros.humanoid.robot import RobotNode

_SAG = 0.1  # rad by which a loaded joint may lie off the goal that it holds
_IGNORED, _IGNORED_FOR = 0.15, 0.5  # rad, s: a goal that draws neither motion nor effort
_STIR = 0.05  # of the most effort
_ASK_EVERY, _ATTEMPTS = 0.5, 10  # s, for the controller's `joints` parameter


class ControllerBridge:
    """Commands a joint trajectory controller, or a forward position one if the topic ends so."""

    def __init__(self, node: "RobotNode") -> None:
        settings, urdf = node.settings, node.model.joints
        self._topic = settings.controller_topic
        controller, _, ending = self._topic.rpartition("/")
        if not controller or ending not in ("joint_trajectory", "commands"):
            raise ColbagError(
                f"controller_topic {self._topic!r} must be CONTROLLER/joint_trajectory or "
                "CONTROLLER/commands"
            )
        self._forward = ending == "commands"
        if self._forward and not settings.controller_joints:
            raise ColbagError("a forward controller goes by order alone; set `controller_joints`")
        names = settings.controller_joints or urdf.names
        if len(set(names) & set(urdf.names)) != len(names):
            raise ColbagError(f"`controller_joints` may name each of {', '.join(urdf.names)} once")
        rows = [urdf.names.index(name) for name in names]
        limits = (urdf.lower, urdf.upper, urdf.max_speed, urdf.max_effort, urdf.max_temperature)
        self._joints = Joints(names, *(limit[rows] for limit in limits))
        self._node, self._efforts = node, _efforts(settings, len(names))
        if self._efforts:
            self._joints = replace(self._joints, max_effort=self._efforts.max_effort)
        self.converts = settings.effort_unit != "Nm"
        """Whether the efforts in ``joint_states`` are of no use to the pain sensor as they are."""
        facts = [settings.effort_unit, settings.servo_models, settings.servo_volts]
        self.setup = f"{CALIBRATION_ONLY}{facts}{settings.servo_p_gain}" if self._efforts else ""

        warm_up()
        self._assembler, self._positions = JointAssembler(names), PositionScreen(self._joints)
        self._reading = unreadable(self._joints, 0.0, "joint_states has not been heard yet")
        self._known: Floats = self._reading.position.copy()  # the last position that was a number
        self._enabled = False
        self.goal: Floats = self._known.copy()
        """As last sent."""
        self._effort_on_goal = self._known.copy()
        self._ignoring = Lasting(len(names), 5, _IGNORED_FOR)
        self._declared: list[str] | None = None
        self._asked_in_vain = 0
        self._watch = ControllerWatch(node, self._topic, self._forward)
        self._watchdog = Watchdog(node, settings.timeout, self._on_silence)
        kind = Float64MultiArray if self._forward else JointTrajectory
        self._commands = node.create_publisher(kind, self._topic, RELIABLE)
        node.create_subscription(JointState, "joint_states", self._on_joint_states, SENSOR)
        self._parameters = node.create_client(GetParameters, f"{controller}/get_parameters")
        self._asking = node.every(_ASK_EVERY, self._ask_for_joints)

    @property
    def joints(self) -> Joints:
        return self._joints

    def _ask_for_joints(self) -> None:
        if self._parameters.service_is_ready():
            request = GetParameters.Request(names=["joints"])
            self._parameters.call_async(request).add_done_callback(self._on_joints)
        elif self._is_heard():
            self._asked_in_vain += 1
            if self._asked_in_vain >= _ATTEMPTS:  # its topic is remapped; go by the user's word
                self._declared = []

    def _on_joints(self, answer: Any) -> None:
        self._asking.cancel()
        self._declared = [n for value in answer.result().values for n in value.string_array_value]

    def _on_joint_states(self, message: JointState) -> None:
        stamp = seconds(message.header.stamp) or time.time()
        for sample in self._assembler.add(
            stamp, message.name, message.position, message.velocity, message.effort
        ):
            if sample.time != self._reading.time:
                self._watchdog.feed()
                self._take(sample)

    def _take(self, sample: Sample) -> None:
        unknown = np.full(len(self._known), np.nan)
        reading = self._reading = self._positions.screen(Reading(*sample, unknown, unknown))
        self._known = np.where(np.isfinite(reading.position), reading.position, self._known)
        lag = np.nan_to_num(self.goal - reading.position)
        if self.converts and self._efforts:
            reading.effort = self._efforts.torque(sample.effort, sample.velocity, lag)
            self._node.publish(reading, CONVERTED_STATES)
        near = np.abs(lag) < _IGNORED
        self._effort_on_goal = np.where(near, reading.effort, self._effort_on_goal)
        stirred = np.abs(reading.effort - self._effort_on_goal) > _STIR * self._joints.max_effort
        stirred |= np.abs(reading.effort) > self._joints.max_effort / 2
        idle = self._enabled & ~near & ~stirred & ~(np.abs(sample.velocity) > STILL)
        for j in np.flatnonzero(self._ignoring.update(idle, sample.time)):
            reading.faults[self._joints.names[j]] = "ignores its goal; is the controller active?"

    def _on_silence(self) -> None:
        self._reading = unreadable(self._joints, self._reading.time, "joint_states is silent")

    def _is_heard(self) -> bool:
        return bool(self._commands.get_subscription_count() > 1)  # the watch is one

    def read(self) -> Reading:
        if not self._is_heard():
            cause = f"no controller listens on {self._topic}"
        elif self._declared is None:
            cause = "the controller has not named its joints yet"
        elif not (cause := self._watch.problem() or self._missing_efforts()):
            return self._reading
        return unreadable(self._joints, self._reading.time, cause)

    def _missing_efforts(self) -> str:
        lacking = np.isnan(self._reading.effort).all() and np.isfinite(self._reading.position).any()
        return "joint_states has no effort; see `effort_unit: none`" if lacking else ""

    def enable(self) -> None:
        ours, theirs = list(self._joints.names), self._declared
        if theirs and (ours != theirs if self._forward else set(ours) != set(theirs)):
            raise ColbagError(f"set `controller_joints` to the controller's: [{', '.join(theirs)}]")
        effort = self._reading.effort
        if not self.converts and effort.any() and (effort == effort.round()).all():
            raise ColbagError("the efforts are whole numbers, so no N·m; set `effort_unit`")
        if unknown := [ours[j] for j in np.flatnonzero(np.isinf(self._joints.max_effort))]:
            raise ColbagError(
                f"the URDF gives no credible effort limit for {', '.join(unknown)}; give the "
                "motors' own there, or set `servo_models`"
            )
        if not self._watch.knows_state:
            self._node.warn("cannot tell whether the controller is active", kind="controller")
        self._enabled = True
        self._send(np.where(np.abs(self.goal - self._known) < _SAG, self.goal, self._known))

    def command(self, position: Floats) -> None:
        if self._enabled:
            wanted = position.clip(self._joints.lower, self._joints.upper)
            self._send(np.where(np.isfinite(position), wanted, self.goal))

    def hold(self) -> None:
        if self._enabled:
            self._send(self._known)
        self._enabled = False

    def close(self) -> None:
        self.hold()

    def _send(self, goal: Floats) -> None:
        self.goal, values = goal, array.array("d", goal.tobytes())
        if self._forward:
            layout = MultiArrayLayout(
                dim=[
                    MultiArrayDimension(
                        label=self._watch.signature, size=len(goal), stride=len(goal)
                    )
                ]
            )
            self._commands.publish(Float64MultiArray(layout=layout, data=values))
            return
        # One point that is due at once, with a stamp of zero, which means now. The controller
        # starts each trajectory at the measured position, so it would never get to a later point.
        points = [JointTrajectoryPoint(positions=values)]
        message = JointTrajectory(joint_names=self._joints.names, points=points)
        message.header.frame_id = self._watch.signature
        self._commands.publish(message)


def _efforts(settings: "HardwareParameters", count: int) -> Efforts | None:
    models = [model_named(name) for name in settings.servo_models]
    if not models and settings.effort_unit == "Nm":
        return None
    if len(models) not in (1, count):
        raise ColbagError(f"`servo_models` must name one model, or {count}: one for each joint")
    models *= count // len(models)
    return Efforts(settings.effort_unit, models, settings.servo_volts, settings.servo_p_gain)
