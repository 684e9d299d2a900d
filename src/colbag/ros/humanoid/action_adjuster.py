"""The ``action_adjuster`` node: gather the answers to each sample, and command the robot."""

import array
import uuid
from dataclasses import replace
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from colbag.autonomy.adjuster import ActionAdjuster
from colbag.autonomy.inbox import LATE_CHECK_PERIOD, Inbox
from colbag.autonomy.interlock import require_safe_method
from colbag.autonomy.messages import Decision, LearnerName
from colbag.autonomy.settings import AdjusterSettings
from colbag.robots.anatomy import Anatomy
from colbag.ros.humanoid.client import RobotClient
from colbag.ros.humanoid.diagnostics import Diagnostics
from colbag.ros.humanoid.digest import Digest, decision_gravity
from colbag.ros.humanoid.stamps import seconds, set_stamp
from colbag.ros.humanoid.trajectories import Trajectories, offer_actions
from colbag.ros.humanoid.watchdog import Watchdog
from colbag.ros.humanoid.wire import (
    CAUSE_FOLLOWS,
    DecisionMessage,
    FeelingMessage,
    Places,
    ProposalMessage,
    RobotInfo,
)
from colbag.ros.node import LATCHED, RELIABLE
from colbag.ros.process import run_executable

_COMMAND_TIME = 0.02  # s in which a trajectory controller should reach each goal


class ActionAdjusterNode(RobotClient[AdjusterSettings]):
    EXECUTABLE = "action_adjuster"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__(node_name, **options)
        self._inbox: Inbox | None = None
        self._watchdog: Watchdog | None = None
        self._decision = Decision(-1.0, "stop", "no sample yet", None)  # the last that was sent
        self._point = JointTrajectoryPoint()
        set_stamp(self._point.time_from_start, _COMMAND_TIME)
        self._command = JointTrajectory()
        self._name, self._fault = f"adjuster-{uuid.uuid4().hex[:8]}", ""
        self._commands = self.create_publisher(JointTrajectory, "joint_trajectory", RELIABLE)
        self._publish_decision = self.json_publisher("action")
        self._digest = Digest(self, "action", decision_gravity)
        self._diagnostics = Diagnostics(self)
        self.json_subscription("touch", FeelingMessage, self._on_feeling)
        self.json_subscription(
            "pain/proposal", ProposalMessage, lambda message: self._on_proposal("pain", message)
        )
        self.json_subscription(
            "task/proposal", ProposalMessage, lambda message: self._on_proposal("task", message)
        )
        self._trajectories = Trajectories(self)
        self._actions = offer_actions(self, self._trajectories)
        self.create_subscription(
            JointTrajectory, "calibration/joint_trajectory", self._on_calibration, RELIABLE
        )
        self.every(LATE_CHECK_PERIOD, self._wait)
        self.every(1.0, self._report)
        self._places, self._publish_places = Places([]), self.json_publisher("pain/places", LATCHED)
        self._publish_places(self._places)
        self.every(0.5, self._share_places)

    def serve(self, info: RobotInfo, anatomy: Anatomy) -> None:
        require_safe_method(self.settings.method, info.simulated)
        adjuster = ActionAdjuster(anatomy, self.settings)
        self._command.joint_names = info.joints
        self._inbox = Inbox(adjuster, self.settings.method)
        self._inbox.set_mode(
            self.robot_state.mode, self.robot_state.goal_of(len(self._command.joint_names))
        )
        self._watchdog = Watchdog(self, info.timeout, self._on_silence)
        self._trajectories.serve(anatomy, self._inbox)
        if self._actions:
            self._actions.serve(anatomy)

    def configure(self, settings: AdjusterSettings) -> None:
        if self._inbox:
            self._inbox.adjuster.configure(settings)

    def on_mode(self) -> None:
        if (state := self.robot_state).mode in ("safe", "resetting"):
            self._trajectories.end("stopped", f"the robot stopped: {state.detail or state.mode}")
        if self._inbox and self._watchdog:
            self._watchdog.feed()
            self._inbox.set_mode(
                self.robot_state.mode, self.robot_state.goal_of(len(self._command.joint_names))
            )

    def _on_feeling(self, message: FeelingMessage) -> None:
        inbox = self._inbox
        if not (self.info and inbox and self._watchdog):
            return
        feeling = message.feeling(len(self.info.joints))
        if inbox.feeling and feeling.time != inbox.feeling.time:
            self._send(inbox, inbox.decide())
        if feeling.time == inbox.decision.time and feeling.status != "fault":
            self._send(inbox, inbox.decision)  # the simulator resent its sample
            return
        self._watchdog.feed()
        inbox.add_feeling(feeling)
        self._trajectories.feeling, self._fault = feeling, feeling.cause
        if inbox.answered:
            self._send(inbox, inbox.decide())

    def _on_proposal(self, learner: LearnerName, message: ProposalMessage) -> None:
        if self.info and (inbox := self._inbox):
            inbox.proposals[learner] = message.proposal(len(self.info.joints))
            if inbox.answered:
                self._send(inbox, inbox.decide())

    def _wait(self) -> None:
        if (inbox := self._inbox) and inbox.wait():
            self._send(inbox, inbox.decide())

    def _on_silence(self) -> None:
        if (inbox := self._inbox) and not self.robot_is_quiet:
            self._send(inbox, inbox.stop("the pain sensor is silent"))

    def _send(self, inbox: Inbox, decision: Decision) -> None:
        set_stamp(self._command.header.stamp, max(decision.time, 0.0))
        if decision.goal is None:
            self._command.points = []  # as in ros2_control, an empty trajectory means stop
            if self._fault:
                decision = replace(decision, reason=self._fault)
            self._command.header.frame_id = f"{self._name}{CAUSE_FOLLOWS}{decision.reason}"
        else:
            self._command.header.frame_id = self._name
            self._point.positions = array.array("d", decision.goal.tobytes())
            self._command.points = [self._point]
        self._commands.publish(self._command)
        message = DecisionMessage.of(inbox.as_carried_out(decision))
        self._publish_decision(message)
        self._digest.add(message)
        self._trajectories.update(decision)
        changed = decision.source != self._decision.source
        stopped, self._decision = "stop" in (decision.source, self._decision.source), decision
        if changed and (stopped or decision.source == "innate"):
            self._report()

    @property
    def _task_learner_is_due(self) -> bool:
        in_pain = self._decision.source in ("pain", "innate")
        return self.info is not None and self.info.task in ("learner", "teach") and not in_pain

    def _report(self) -> None:
        decision, heard = self._decision, self._inbox.proposals if self._inbox else {}
        if decision.source == "stop":
            self._diagnostics.error(f"safe state: {decision.reason}")
        elif "pain" not in heard:
            self._diagnostics.warning("the pain learner is silent; the innate reflex stands in")
        elif "task" not in heard and self._task_learner_is_due:
            self._diagnostics.warning("the task learner is silent; the task is stopped")
        else:
            self._diagnostics.ok(f"{decision.source}: {decision.reason}")

    def _share_places(self) -> None:
        remembered = self._inbox.adjuster.places if self._inbox else []
        if (places := Places([place.point.tolist() for place in remembered])) != self._places:
            self._places = places
            self._publish_places(places)

    def _on_calibration(self, message: JointTrajectory) -> None:
        if self._inbox and self.info and message.points and message.joint_names == self.info.joints:
            pose = np.array(message.points[-1].positions)
            if len(pose) == len(self.info.joints) and np.isfinite(pose).all():
                self._inbox.add_calibration_pose(seconds(message.header.stamp), pose)

    def close(self) -> None:
        if self._inbox and self._watchdog:
            self._watchdog.cancel()
            self._send(self._inbox, self._inbox.stop("the adjuster has ended"))
        self._inbox = self._watchdog = None


NODE = ActionAdjusterNode


def main() -> int:
    return run_executable(NODE)
