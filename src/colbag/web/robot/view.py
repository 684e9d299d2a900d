"""The robot view apart from ROS: answer the pages, keep the scene current, pass orders on."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
import numpy as np

from colbag.autonomy.q_learning import QTable
from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.model import RobotModel
from colbag.robots.sim.reports import LessonState
from colbag.web.robot.dragging import Point
from colbag.web.robot.history import Event, Plot
from colbag.web.robot.incidents import IncidentPlot, Incidents, Row
from colbag.web.robot.monitor import Monitor
from colbag.web.robot.scene import RobotScene
from colbag.web.robot.server import Command, PageServer, Question
from colbag.web.robot.status import Control, Status, control, describe, loading

if TYPE_CHECKING:
    from colbag.robots.shapes import Surface

UNWATCHED_AFTER = 5.0  # s without a question from any page
_NOTICE_SECONDS = 5.0

Learner = Literal["task", "pain"]


class Setting(NamedTuple):
    name: Literal["sensitivity", "hand"]
    value: float | bool


class Walk(NamedTuple):
    """Shares of the top speeds, from -1 to 1."""

    forward: float
    left: float


Order = Command | Setting | Walk


class Robot(msgspec.Struct):
    """The part of an answer that seldom changes."""

    title: str = ""
    namespace: str = ""
    simulated: bool = False
    task: str = ""
    joints: list[str] = []
    tables: dict[Learner, QTable] = {}
    incidents: list[Row] = []


class Answer(msgspec.Struct):
    status: Status
    commands: dict[Command, bool] = {}
    """Those that this robot knows, and whether each can be given now."""
    notice: str = ""
    revision: int = 0
    robot: Robot | None = None
    control: Control | None = None
    plot: Plot | None = None
    events: Sequence[Event] = ()
    settings: dict[str, float | bool] = {}
    lesson: LessonState | None = None
    legend: dict[str, str] = {}
    """Words for each thing that is drawn around the robot."""
    incident: IncidentPlot | None = None


class RobotView:
    """``send`` gets the orders that pages give and that this robot may be given."""

    def __init__(self, server: PageServer, send: Callable[[Order], None]) -> None:
        self._server, self._send = server, send
        self.monitor = Monitor([])
        self.scene: RobotScene | None = None
        self.incidents: Incidents | None = None
        self.places: Sequence[Point] = ()
        self._anatomy: Anatomy | None = None
        self._robot, self._revision = Robot(), 0
        self._asked_at = self._noticed_at = -math.inf
        self._notice = ""

    def preview(self, model: RobotModel) -> None:
        """Draw a robot that is still starting, and of which only the URDF is known."""
        if self._anatomy is None:
            self.scene = RobotScene(self._server.viser, model)

    def show(self, robot: Robot, anatomy: Anatomy, surface: "Surface | None") -> None:
        """Start over with this robot."""
        robot.tables, self._robot, self._anatomy = self._robot.tables, robot, anatomy
        self._revision += 1
        self.scene = RobotScene(
            self._server.viser, anatomy.model, anatomy, surface, robot.simulated
        )
        self.monitor = Monitor(robot.joints, robot.simulated, robot.task)

    def show_table(self, learner: Learner, table: QTable) -> None:
        self._robot.tables[learner] = table
        self._revision += 1

    def notify(self, text: str) -> None:
        """Show what became of an order, for a few seconds."""
        self._notice, self._noticed_at = text, time.monotonic()

    @property
    def watched(self) -> bool:
        """Whether any page is open, awake and in sight."""
        return time.monotonic() - self._asked_at < UNWATCHED_AFTER

    @property
    def walks(self) -> bool:
        return self._robot.simulated and self._robot.task == "walk"

    @property
    def commands(self) -> dict[Command, bool]:
        """With real servos, stopping is the only command."""
        if self._anatomy is None or self._robot.task == "watch":
            return {}
        if not self._robot.simulated:
            return {"stop": True}
        monitor, lesson = self.monitor, self.monitor.lesson
        commands: dict[Command, bool] = {
            "push": monitor.may_be_touched,
            "resume" if monitor.mode == "paused" else "pause": not monitor.starting,
            "reset": not monitor.starting,
            "calibrate": monitor.sensor != "calibrating" and not monitor.starting,
        }
        if lesson:
            commands["try"] = monitor.may_be_touched and lesson.outcome == "waiting"
        return commands

    def update(self) -> None:
        """Answer the open questions, and bring the scene up to date if anyone looks."""
        for question, reply in self._server.questions():
            if not self.watched:
                self.monitor.wake()
            self._asked_at = time.monotonic()
            self._pass_on(question)
            reply(msgspec.json.encode(self._answer(question)))
        if self.watched:
            self.draw()

    def _pass_on(self, question: Question) -> None:
        if question.command and self.commands.get(question.command):
            self._send(question.command)
        if question.sensitivity is not None:
            self._send(Setting("sensitivity", question.sensitivity))
        if self._robot.simulated and question.hand is not None:
            self._send(Setting("hand", question.hand))
        if self.walks and question.walk:
            self._send(Walk(*question.walk))
        if self.scene and question.pressed:
            self.scene.keep_hold()

    def draw(self) -> None:
        scene, monitor, feeling = self.scene, self.monitor, self.monitor.feeling
        if scene is None:
            return
        if feeling:
            scene.pose(feeling.position)
        if monitor.starting or self._anatomy is None:
            return
        if feeling and describe(monitor).level != "unknown":
            scene.colour(feeling.strain, monitor.hurting())
        else:
            scene.colour(None)
        if props := scene.props:
            props.show_hand(monitor.hand)
            props.show_forces(self._felt_forces())
            props.show_stance(monitor.carrying)
            props.show_places(self.places)
            props.mark_hand(bool(monitor.lesson and monitor.lesson.outcome == "waiting"))

    def _felt_forces(self) -> dict[str, Floats]:
        """Below the touch level, the estimate is only noise."""
        forces, arms = self.monitor.forces, self._anatomy.arms if self._anatomy else ()
        return {
            arm.link: forces[arm.link]
            for arm in arms
            if arm.link in forces and self.monitor.feels_in(arm.joints)
        }

    def _legend(self) -> dict[str, str]:
        monitor, legend = self.monitor, {}
        if self._robot.simulated:
            legend["hand"] = "simulated hand"
        strongest = max(map(np.linalg.norm, self._felt_forces().values()), default=None)
        legend["force"] = "felt force" + (f" {strongest:.1f} N" if strongest else "")
        if self.places:
            legend["place"] = "hurt here, so it comes slowly"
        if monitor.posture not in (None, "mounted"):
            feet = f" on {' and '.join(monitor.carrying)}" if monitor.carrying else ""
            legend["stance"] = f"{monitor.posture}{feet}"
        return legend

    def _answer(self, question: Question) -> Answer:
        monitor, name, incidents = self.monitor, question.joint, self.incidents
        if self._anatomy is None:
            return Answer(loading(monitor.seconds_in_step))
        if incidents and (rows := incidents.rows()) != self._robot.incidents:
            self._robot.incidents = rows
            self._revision += 1
        joint = monitor.joints.index(name) if name and name in monitor.joints else monitor.sorest
        return Answer(
            describe(monitor),
            self.commands,
            self._notice if time.monotonic() - self._noticed_at < _NOTICE_SECONDS else "",
            self._revision,
            self._robot if question.revision != self._revision else None,
            control(monitor),
            monitor.traces.plot(joint),
            list(monitor.events.recent),
            monitor.parameters,
            monitor.lesson,
            self._legend(),
            incidents.plot(question.incident) if incidents and question.incident else None,
        )
