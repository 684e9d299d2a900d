"""Who touches the simulated robot: the hand that plays or teaches by itself, and the user."""

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from colbag.errors import ColbagError
from colbag.robots.sim.hand import Hand, Script, wait
from colbag.robots.sim.lesson import GUIDED_TRIALS, Lesson
from colbag.robots.sim.reports import LessonState, TrialResult
from colbag.robots.simulated import SimulatedRobot
from colbag.ros.humanoid.wire import Goal, HandTarget, ProposalMessage, Reward
from colbag.ros.node import LATCHED

if TYPE_CHECKING:
    from colbag.ros.humanoid.robot import RobotNode

_BREATH = 0.3  # s before and after a lesson's trial, for the learner to hear of it
_ATTENTION = 0.5  # s for which the learner's last answer shows that it is there
_LINGER = 1.5  # s that the arm stays once the user has let go, so that they see how it ended
_KEPT_RESULTS = 20
_STATE_PERIOD = 0.05  # s


class SimulatedPeople:
    """``reset`` is called to put the robot back after each trial of a lesson."""

    def __init__(self, node: "RobotNode", robot: SimulatedRobot, reset: Callable[[], str]) -> None:
        self._node, self._robot, self._reset = node, robot, reset
        seed = node.settings.seed
        self._hand, self._users_hand = Hand(robot, seed), Hand(robot, seed)
        self._script: Script | None = None
        self._users_script: Script | None = None
        self._may_touch = self._try_alone = False
        self._lesson = Lesson(robot, self._hand, seed) if node.settings.task == "teach" else None
        self._pupil_heard = -math.inf
        self._results: deque[TrialResult] = deque(maxlen=_KEPT_RESULTS)
        self._reported: LessonState | None = None
        self._publish_goal = node.json_publisher("task/goal")
        self._publish_reward = node.json_publisher("task/reward")
        self._publish_hand = node.json_publisher("hand/state")
        if self._lesson:
            self._publish_lesson = node.json_publisher("task/lesson", LATCHED)
            node.json_subscription("task/proposal", ProposalMessage, self._on_pupil)
            node.trigger_service("task/try_alone", self._let_it_try)
        node.json_subscription("hand/target", HandTarget, self._on_hand_target)
        node.trigger_service("robot/push", self._push)
        node.every(_STATE_PERIOD, self._show_hand)

    def allow(self, may_touch: bool) -> None:
        """Hear whether the pain sensor is ready. Nothing may touch a robot that calibrates."""
        self._may_touch = may_touch
        if not may_touch:
            self.let_go()
            if self._lesson:
                self._lesson.scene.clear()

    def let_go(self) -> None:
        self._script = self._users_script = None
        self._try_alone = False
        self._hand.let_go()
        self._users_hand.let_go()

    def start_over(self) -> None:
        """Begin anew under another setting of ``hand``."""
        if self._lesson:
            self._reset()
        else:
            self.let_go()

    def act(self) -> bool:
        """Push for one period. Return False if a trial has ended, and the robot is being reset."""
        self._script = self._script or self._next_script()
        if self._script and next(self._script, "over") == "over":
            self._reset()  # only a trial has an end
            return False
        if self._users_script and next(self._users_script, "over") == "over":
            self._users_script = None
        if self._hand.reward is not None:
            self._publish_reward(Reward(self._robot.time, self._hand.reward))
        return True

    def _next_script(self) -> Script | None:
        settings = self._node.settings
        if not self._may_touch or self._node.state.mode != "active":
            return None
        if self._lesson:  # a learner that is starting, or gone, would miss the trial
            attends = self._robot.time - self._pupil_heard < _ATTENTION
            return self._teach(self._lesson) if attends else None
        plays = settings.hand and settings.task == "learner" and self._robot.anatomy.arms
        return self._hand.play() if plays and not self._user_holds() else None

    def _user_holds(self) -> bool:
        return self._users_script is not None

    def _on_pupil(self, message: ProposalMessage) -> None:
        self._pupil_heard = message.time

    def _teach(self, lesson: Lesson) -> Script:
        """One trial. The simulated teacher guides the first ones, and any that follows a miss."""
        last, scene, by_user = lesson.assignment, lesson.scene, not self._node.settings.hand
        if by_user:
            trial = lesson.trial_with_person(self._user_holds, lambda: self._try_alone)
        else:
            trial = lesson.trial(last.trial < GUIDED_TRIALS or last.outcome != "reached")
        balls = tuple((centre, scene.radius) for centre in scene.obstacles.tolist())
        number = self._results[-1].number + 1 if self._results else 1
        yield from wait(_BREATH)
        for _ in trial:
            told = lesson.assignment
            told.guided |= self._user_holds()
            self._publish_reward(Reward(self._robot.time, told.reward))
            self._publish_goal(Goal(scene.target.tolist(), told.outcome, balls))
            if told.outcome in ("reached", "missed"):
                distance = scene.distance * scene.arm.reach
                reached = told.outcome == "reached"
                self._results.append(TrialResult(number, told.guided, reached, distance))
            self._report(LessonState(number, told.outcome, told.guided, list(self._results)))
            yield
        self._node.say(f"trial {number}, {'guided' if told.guided else 'alone'}: {told.outcome}")
        yield from wait(_LINGER if by_user else _BREATH, restart=self._user_holds)

    def _report(self, state: LessonState) -> None:
        if state != self._reported:
            self._reported = state
            self._publish_lesson(state)

    def _show_hand(self) -> None:
        if self._node.count_subscribers("hand/state"):
            by_user = self._user_holds()
            self._publish_hand((self._users_hand if by_user else self._hand).state(by_user))

    def _require_ready(self) -> None:
        if self._node.state.mode in ("paused", "resetting"):
            raise ColbagError(f"nothing can touch the robot while it is {self._node.state.mode}")
        if not (self._may_touch and self._robot.anatomy.arms):
            raise ColbagError("the hand needs an arm to hold, and waits for the pain sensor")

    def _on_hand_target(self, message: HandTarget) -> None:
        self._require_ready()
        if message.link not in self._robot.link_index:
            raise ColbagError(f"hand/target: the robot has no link {message.link!r}")
        if math.hypot(*message.point, *message.target) > 1e3:
            raise ColbagError("hand/target: the point is more than a kilometre away")
        link, gently = message.link, self._lesson is not None
        self._take_over(self._users_hand.drag(link, message.point, message.target, gently))

    def _push(self) -> str:
        self._require_ready()
        arm, direction = self._users_hand.pick()
        self._take_over(self._users_hand.shove(arm, direction))
        return f"shoving {arm.link}"

    def _take_over(self, script: Script) -> None:
        """The hand that plays makes way for the user. A lesson goes on, so that they can teach."""
        if self._lesson is None:
            self._script = None
            self._hand.let_go()
        self._users_script = script

    def _let_it_try(self) -> str:
        self._require_ready()
        if not (self._script and self._reported and self._reported.outcome == "waiting"):
            raise ColbagError("no trial is waiting to begin")
        self._try_alone = True
        return f"trial {self._reported.trial}: it tries alone"
