"""The ``robot_view`` node."""

import math
import sys
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from colbag.autonomy.q_learning import QTable
from colbag.errors import ColbagError, explain_missing_module
from colbag.pain.feeling import STARTING
from colbag.robots.anatomy import Anatomy
from colbag.robots.model import parse_model
from colbag.robots.sim.reports import HandState, LessonState
from colbag.ros.humanoid import diagnostics
from colbag.ros.humanoid.client import RobotClient
from colbag.ros.humanoid.state_file import black_box_folder
from colbag.ros.humanoid.tap import Tap
from colbag.ros.humanoid.view_orders import Orders
from colbag.ros.humanoid.view_parameters import ViewParameters
from colbag.ros.humanoid.wire import (
    DecisionMessage,
    FeelingMessage,
    Goal,
    HandTarget,
    Places,
    RobotInfo,
    RobotState,
    SensorStatus,
    Stance,
    Temperatures,
)
from colbag.ros.node import LATCHED, SENSOR, name_on_the_wire
from colbag.ros.process import run_executable
from colbag.web.robot.history import Hurt
from colbag.web.robot.incidents import Incidents

_FRAME = 0.04  # s


class _NoPageError(Exception):
    """The page cannot be served, which is no reason to stop the robot."""


class RobotViewNode(RobotClient[ViewParameters]):
    EXECUTABLE = "robot_view"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        self._parts = ExitStack()
        super().__init__(node_name, **options)
        wanted = self.settings.http_port
        try:
            from colbag.web.robot.server import PageServer
            from colbag.web.robot.view import RobotView

            server = self._parts.enter_context(closing(PageServer(wanted)))
        except ModuleNotFoundError:
            missing = ModuleNotFoundError(name="viser")  # or a package that comes with it
            raise _NoPageError(explain_missing_module(missing)) from None
        except ColbagError as error:
            raise _NoPageError(error) from None
        self._orders = Orders(self, lambda text: self._view.notify(text))
        self._view: RobotView = RobotView(server, self._orders.send)
        self._sensor, self._thresholds = SensorStatus("fault", STARTING), JointState()
        self._stance: Stance | None = None
        self._lesson: LessonState | None = None
        self._pull = self.json_publisher("hand/target")
        self.create_subscription(String, "robot_description", self._on_description, LATCHED)
        self.json_subscription("pain/status", SensorStatus, self._on_sensor, LATCHED)
        self.json_subscription("pain/stance", Stance, self._on_stance, LATCHED)
        self.json_subscription("pain/places", Places, self._on_places, LATCHED)
        self.json_subscription("task/lesson", LessonState, self._on_lesson, LATCHED)
        self.create_subscription(JointState, "pain/threshold", self._on_thresholds, LATCHED)
        self.create_subscription(DiagnosticArray, "pain/joints/digest", self._on_report, SENSOR)
        for learner in ("task", "pain"):
            show = partial(self._view.show_table, learner)
            self.json_subscription(f"{learner}/q_table", QTable, show, LATCHED)
        self._tap = self._parts.enter_context(closing(Tap(self)))
        self.every(_FRAME, self._frame)
        if wanted not in (0, server.port):
            self.say(f"port {wanted} is busy, so the page is on port {server.port}")
        self.say(f"see the robot at {server.address}")

    def serve(self, info: RobotInfo, anatomy: Anatomy) -> None:
        # These load the compiler and viser, which the first picture and a missing extra must not.
        from colbag.robots.shapes import mounting_surface
        from colbag.web.robot.view import Robot

        view, namespace, surface = self._view, self.get_namespace().rstrip("/"), None
        with suppress(ColbagError):  # a real robot needs no collision shapes to stand
            surface = mounting_surface(anatomy)
        kinds = {"sim": "simulation", "watch": "only watching"}
        kind = kinds.get(info.backend, f"real servos: {info.backend}")
        title = " · ".join(filter(None, (namespace[1:], kind)))
        view.show(Robot(title, namespace, info.simulated, info.task, info.joints), anatomy, surface)
        view.incidents = Incidents(black_box_folder(self, info.backend))
        view.monitor.parameters = self._orders.settings
        if view.walks:
            self._orders.allow_walking()
        self._listen(anatomy)
        self._on_state(self.robot_state)
        self._on_sensor(self._sensor)
        self._on_thresholds(self._thresholds)
        self._on_stance(self._stance)
        self._on_lesson(self._lesson)

    def _listen(self, anatomy: Anatomy) -> None:
        tap = self._tap
        tap.clear()
        tap.add("touch/digest", FeelingMessage, self._on_feeling)
        tap.add("action/digest", DecisionMessage, self._on_decision)
        tap.add("robot/pose", PoseStamped, self._on_pose)
        tap.add("hand/state", HandState, self._view.monitor.hear_hand)
        tap.add("task/goal", Goal, self._on_goal)
        tap.add("joint_temperatures", Temperatures, self._on_temperatures)
        tap.add("diagnostics", DiagnosticArray, self._on_diagnostics)
        for arm in anatomy.arms:
            tap.add(f"pain/force/{name_on_the_wire(arm.link)}", WrenchStamped, self._on_force)

    def close(self) -> None:
        if self._view.incidents:
            self._view.incidents.close()
            self._view.incidents = None

    def on_mode(self) -> None:
        """Nothing: ``_on_state`` also hears a new reason for the same mode."""

    def _on_state(self, state: RobotState) -> None:
        super()._on_state(state)
        self._view.monitor.hear_mode(state.mode, state.detail)

    def _on_sensor(self, status: SensorStatus) -> None:
        self._sensor = status
        self._view.monitor.hear_sensor(status.status, status.detail)

    def _on_description(self, message: String) -> None:
        if self.info is None:
            with suppress(ColbagError):  # another driver's URDF need not suit colbag
                self._view.preview(parse_model(message.data))

    def _on_stance(self, stance: Stance | None) -> None:
        self._stance = stance
        if stance:
            self._view.monitor.posture = stance.posture
            self._view.monitor.carrying = stance.carrying

    def _on_places(self, places: Places) -> None:
        self._view.places = places.points

    def _on_lesson(self, lesson: LessonState | None) -> None:
        self._lesson = lesson
        self._view.monitor.lesson = lesson if self._view.monitor.task == "teach" else None

    def _on_force(self, message: WrenchStamped) -> None:
        force = message.wrench.force
        self._view.monitor.hear_force(
            message.header.frame_id, np.array([force.x, force.y, force.z])
        )

    def _on_thresholds(self, message: JointState) -> None:
        self._thresholds = message
        self._view.monitor.hear_thresholds(dict(zip(message.name, message.effort, strict=False)))

    def _on_report(self, report: DiagnosticArray) -> None:
        hurts = []
        for line in report.status[1:]:
            facts = {pair.key: pair.value for pair in line.values}
            if line.level == diagnostics.ERROR and "load" in facts:  # a fault has no load
                torques = (_torque(facts.get(key, "")) for key in ("load", "threshold"))
                hurts.append(Hurt(line.name, line.message, *torques))
        self._view.monitor.hear_report(hurts)

    def _on_feeling(self, message: FeelingMessage) -> None:
        self._view.monitor.hear_feeling(message.feeling(len(self._view.monitor.joints)))

    def _on_decision(self, message: DecisionMessage) -> None:
        self._view.monitor.hear_decision(message.source, message.reason)

    def _on_temperatures(self, temperatures: Temperatures) -> None:
        self._view.monitor.hear_temperatures(temperatures.celsius)

    def _on_pose(self, message: PoseStamped) -> None:
        at, turn = message.pose.position, message.pose.orientation
        self._view.monitor.hear_robot()
        if self._view.scene:
            self._view.scene.place((at.x, at.y, at.z), (turn.w, turn.x, turn.y, turn.z))

    def _on_goal(self, goal: Goal) -> None:
        if self._view.scene:
            self._view.scene.show_goal(goal.target, goal.obstacles)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        if any(line.name == "robot" for line in report.status[:1]):
            self._view.monitor.hear_robot()

    def _frame(self) -> None:
        view = self._view
        if self.info and view.scene and view.watched:
            self._tap.read()
            self._orders.look()
            if (drag := view.scene.drag) and view.monitor.may_be_touched:
                self._pull(HandTarget(drag.link, drag.point, drag.target))
        else:
            self._tap.rest()
        view.update()

    def destroy_node(self) -> None:
        self._parts.close()
        super().destroy_node()


def _torque(text: str) -> float:
    try:
        return float(text.removesuffix(" Nm"))
    except ValueError:
        return math.nan


NODE = RobotViewNode


def main() -> int:
    try:
        return run_executable(NODE)
    except _NoPageError as error:
        print(f"colbag: running without the robot view: {error}", file=sys.stderr)
        return 0  # a failure would end the launch, and the robot with it
