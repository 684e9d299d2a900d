"""The ``task_learner`` node."""

from typing import TYPE_CHECKING, Any

from colbag.autonomy.settings import LearnerSettings
from colbag.autonomy.task_learner import TaskLearner
from colbag.pain.feeling import HURT
from colbag.robots.anatomy import Anatomy
from colbag.robots.kinematics import warm_up
from colbag.ros.humanoid.learner import LearnerNode
from colbag.ros.humanoid.state_file import StateFile, state_path
from colbag.ros.humanoid.wire import FeelingMessage, Goal, Reward, RobotInfo
from colbag.ros.process import run_executable

if TYPE_CHECKING:
    from colbag.autonomy.guided_learner import GuidedLearner

_REPORT_PERIOD = 10.0  # s


class TaskLearnerNode(LearnerNode[LearnerSettings]):
    EXECUTABLE = "task_learner"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__("task", node_name, **options)
        warm_up()
        self._reported = ""
        self._pupil: GuidedLearner | None = None
        self.json_subscription("task/reward", Reward, self._on_reward)
        self.json_subscription("task/goal", Goal, self._on_goal)
        self.every(_REPORT_PERIOD, self._report)

    def serve(self, info: RobotInfo, anatomy: Anatomy) -> None:
        if info.task == "teach":
            self._serve_teacher(info, anatomy)
            return
        learner = TaskLearner(anatomy, self.settings)
        path = state_path(self, self.settings.method, info.identity, "task_table.json")
        self.keep(learner.q, path)
        self.learner = learner

    def _serve_teacher(self, info: RobotInfo, anatomy: Anatomy) -> None:
        from colbag.autonomy.guided_learner import GuidedLearner  # loads Gymnasium

        learner = GuidedLearner(anatomy, self.settings)
        path = state_path(self, self.settings.method, info.identity, "taught_agent.json")
        file = StateFile(self, path)
        if path.exists():
            learner.agent.load(path)
            self.say(f"resuming from {learner.agent.steps} steps in {path}")
        self.learner = self._pupil = learner
        self.file = file

    def answers(self, message: FeelingMessage) -> bool:
        # Pain wins anyway, and in one process the reflex would have to wait for this node.
        return self.settings.method == "paper" or not message.summary & HURT

    def _on_goal(self, goal: Goal) -> None:
        if self._pupil and self.file:
            if goal.outcome == "running":
                self._pupil.aim(goal.target)
            elif goal.outcome != "waiting":
                self._pupil.finish(goal.outcome == "reached")
                self.file.save(self._pupil.agent.to_model())

    def _on_reward(self, reward: Reward) -> None:
        if learner := self.learner if isinstance(self.learner, TaskLearner) else self._pupil:
            learner.reward(reward.time, min(max(reward.value, -1.0), 1.0))

    def close(self) -> None:
        if self._pupil and self.file:
            self.file.save(self._pupil.agent.to_model())
        self._pupil = None
        super().close()

    def _report(self) -> None:
        if self.q and self.q.visits.any():
            states = range(len(self.q.states))
            sure = sum(self.q.probabilities(state).max() > 0.95 for state in states)
            learned = f"sure what to do in {sure} of {len(states)} states"
            if learned != self._reported:
                self._reported = learned
                self.say(f"{learned}, after {self.q.visits.sum()} trials")


NODE = TaskLearnerNode


def main() -> int:
    return run_executable(NODE)
