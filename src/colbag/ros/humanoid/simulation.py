"""The robot node's simulated back end: the physics, its clock and its services."""

import math
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from trajectory_msgs.msg import JointTrajectory

from colbag.autonomy.interlock import Interlock
from colbag.autonomy.messages import FALLEN
from colbag.errors import ColbagError
from colbag.pain.feeling import MOVING
from colbag.robots.interface import Reading
from colbag.robots.simulated import PERIOD, SimulatedRobot
from colbag.ros.humanoid.base_transform import BaseTransform
from colbag.ros.humanoid.graph import RobotParameters
from colbag.ros.humanoid.simulated_people import SimulatedPeople
from colbag.ros.humanoid.stamps import fill, same_sample, seconds, set_stamp
from colbag.ros.humanoid.watchdog import Watchdog
from colbag.ros.humanoid.wire import SensorStatus
from colbag.ros.node import LATCHED, RELIABLE

if TYPE_CHECKING:
    from colbag.ros.humanoid.robot import RobotNode

TIMEOUT = 0.5  # s. Generous, since a busy computer holds up the simulated world as well.
_RESEND_AFTER = 0.05  # s
_LYING = 3.0  # s
_RESET_NOTICE = 0.2  # s for the other nodes to hear of a reset before the next sample


class Simulation:
    """Faster than real time, each step waits for the command that bears the last sample's stamp.

    Nobody has to enable a simulation: it does so itself, whenever the interlock allows.
    """

    def __init__(self, node: "RobotNode") -> None:
        self._node, settings = node, node.settings
        anatomy = node.find_anatomy()
        try:
            self._robot = SimulatedRobot(anatomy, settings.seed, engine=settings.simulator)
        except ColbagError as error:
            raise ColbagError(f"{settings.model_source}: {error}") from error
        self._people = SimulatedPeople(node, self._robot, self._reset)
        self._interlock = Interlock(self._robot, TIMEOUT, self._on_stop)
        self._interlock.know(anatomy)
        self._released = self._pause_when_reset = False
        self._reading: Reading = self._interlock.read()
        self._sensor = SensorStatus("fault")
        self._answered = False
        self._waited = self._quiet_for = 0.0
        self._clock_due = self._imu_wanted = True
        self._falls, self._fell_at = 0, math.inf
        self._clock, self._imu_message = Clock(), Imu()
        self._clocks = node.create_publisher(Clock, "clock", RELIABLE)
        self._imus = node.create_publisher(Imu, "imu", RELIABLE)
        self._poses = node.create_publisher(PoseStamped, "robot/pose", RELIABLE)
        self._base = BaseTransform(node)
        self._watchdog = Watchdog(node, TIMEOUT, self._on_silence)
        node.json_subscription("pain/status", SensorStatus, self._on_sensor, LATCHED)
        node.trigger_service("robot/pause", self._pause)
        node.trigger_service("robot/resume", self._resume)
        node.trigger_service("robot/reset", self._reset)
        node.trigger_service("robot/release", self._release)
        self._ticker = node.every(self._tick_period, self._tick)
        node.every(0.25, self._count_listeners)
        node.every(0.25, self._stand_up_if_fallen)
        node.every(0.05, self._publish_pose)
        node.describe(anatomy, TIMEOUT, self._robot.setup)
        how = "standing" if anatomy.floating else "on a fixed base"
        node.say(f"simulating {len(anatomy.joints.names)} joints, {how}")

    @property
    def _tick_period(self) -> float:
        return PERIOD / (self._node.settings.speed or 1.0)

    def reconfigure(self, before: RobotParameters) -> None:
        if before.hand != self._node.settings.hand:
            self._people.start_over()
        self._ticker.timer_period_ns = round(self._tick_period * 1e9)
        self._ticker.reset()

    @property
    def _unthrottled(self) -> bool:
        return self._node.settings.speed == 0 or self._sensor.detail == MOVING

    @property
    def _running(self) -> bool:
        return self._node.state.mode in ("active", "safe")

    def _tick(self) -> None:
        self._clock_due = True
        mode = self._node.state.mode
        if mode == "resetting":
            self._quiet_for -= self._tick_period
            if self._quiet_for <= 0:
                self._node.announce("safe", "just reset")
                if self._pause_when_reset:
                    self._step()  # one sample, which shows where it stands now
                    self._pause()
        elif mode == "safe":
            self._step()
        elif mode == "active":
            waits = self._unthrottled or self._node.settings.speed > 1
            if self._answered or not waits:
                self._step()
                return
            self._waited += self._tick_period
            if self._waited >= _RESEND_AFTER:
                self._waited = 0.0
                self._node.publish(self._reading)

    def _step(self) -> None:
        node, robot = self._node, self._robot
        if not self._people.act():
            return
        self._reading, self._answered, self._waited = self._interlock.read(), False, 0.0
        if self._clock_due:  # at most once a tick: every message costs every node time
            self._clock_due = False
            set_stamp(self._clock.clock, robot.time)
            self._clocks.publish(self._clock)
        if self._imu_wanted and (self._sensor.status == "ready" or not self._unthrottled):
            self._publish_imu()
        node.publish(self._reading)

    def _count_listeners(self) -> None:
        listeners = self._imus.get_subscription_count()  # one is the pain sensor
        self._imu_wanted = listeners > 1 or self._robot.anatomy.floating

    def _stand_up_if_fallen(self) -> None:
        """Leave it lying for a moment, so that people see how it has landed."""
        robot = self._robot
        if not (self._running and robot.anatomy.floating and robot.fallen):
            self._fell_at = math.inf
        elif robot.time - self._fell_at > _LYING:
            self._falls += 1
            self._node.warn("the robot has fallen; standing it up again", kind="fall")
            self._reset()
        else:
            self._fell_at = min(self._fell_at, robot.time)

    def _publish_pose(self) -> None:
        self._base.publish(self._robot)
        if self._poses.get_subscription_count():
            message = PoseStamped()
            message.header.frame_id = "world"
            set_stamp(message.header.stamp, self._robot.time)
            fill((message.pose.position, message.pose.orientation), self._robot.root_pose())
            self._poses.publish(message)

    def _publish_imu(self) -> None:
        message, robot = self._imu_message, self._robot
        imu = self._reading.imu or robot.imu.read(robot.time)
        message.header.frame_id = imu.link
        set_stamp(message.header.stamp, robot.time)
        fields = (message.orientation, message.angular_velocity, message.linear_acceleration)
        fill(fields, (robot.imu.orientation, imu.turning, imu.force))
        self._imus.publish(message)

    def obey(self, command: JointTrajectory, cause: str) -> None:
        node, interlock, sender = self._node, self._interlock, command.header.frame_id
        if not self._running:
            return
        if interlock.is_rival(sender):
            node.warn("a second adjuster is sending commands; ignoring it", kind="second")
        try:
            goal = node.goal_of(command) if command.points else None
        except ColbagError as error:
            node.warn(str(error), kind="command")
            return
        stamp = seconds(command.header.stamp)
        if not interlock.obey(sender, stamp or self._reading.time, goal, cause):  # 0 means now
            return
        self._watchdog.feed()
        if not (interlock.enabled or self._released or interlock.reason == FALLEN):
            try:
                interlock.enable()
            except ColbagError as error:
                node.announce("safe", str(error))
                return
            node.announce("active", goal=self._robot.goal)
        if not self._answered and same_sample(stamp, self._reading.time):
            self._answered = True
            if self._unthrottled:
                self._step()

    def _on_silence(self) -> None:
        if self._running:
            self._interlock.on_silence()

    def _on_stop(self, reason: str) -> None:
        self._people.let_go()
        if self._running:
            self._node.announce("safe", reason)

    def _on_sensor(self, status: SensorStatus) -> None:
        self._sensor = status
        self._people.allow(status.status == "ready")

    def _release(self) -> str:
        self._interlock.release()
        self._released = True
        return "letting down; robot/reset stands it up again"

    def _pause(self) -> str:
        self._node.announce("paused")
        return "paused"

    def _resume(self) -> str:
        self._pause_when_reset = False
        if self._node.state.mode == "paused":
            self._watchdog.feed()
            self._answered = True
            self._node.announce("active" if self._interlock.enabled else "safe")
        return "running"

    def _reset(self) -> str:
        self._pause_when_reset |= self._node.state.mode == "paused"
        self._node.announce("resetting")
        self._released = False
        self._people.let_go()
        self._interlock.stop("reset")
        self._interlock.reason = "reset"  # also where it had stopped before
        self._robot.reset()
        self._quiet_for = _RESET_NOTICE
        return "reset"

    def summary(self) -> dict[str, Any]:
        return {"simulated_seconds": self._robot.time, "falls": self._falls}

    def close(self) -> None:
        self._robot.close()


BACKEND = Simulation
