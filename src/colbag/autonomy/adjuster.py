"""The action adjuster: the one place that decides who moves the robot, and within what limits."""

import math

import numpy as np

from colbag.autonomy.falling import FallReflex
from colbag.autonomy.late_samples import LateSamples
from colbag.autonomy.limits import Limit, Situation
from colbag.autonomy.limits.catching_up import CatchingUp
from colbag.autonomy.limits.contact import ContactLimit
from colbag.autonomy.limits.footing import Footing
from colbag.autonomy.limits.places import Place, RememberedPlaces
from colbag.autonomy.limits.resting import Resting
from colbag.autonomy.messages import FALLEN, LONGEST_GAP, Decision, Proposal, Source
from colbag.autonomy.path import Path
from colbag.autonomy.settings import AdjusterSettings
from colbag.autonomy.task import Task
from colbag.numeric import Floats, compiled
from colbag.pain.feeling import HURT, PAIN, Feeling, explain
from colbag.robots.anatomy import Anatomy
from colbag.robots.biped import biped_of
from colbag.robots.checks import HORIZON
from colbag.robots.kinematics import Kinematics

_USUAL_STEP = 0.01  # s, until two samples have been seen
_SAG = 0.25  # rad by which a servo that holds a pose may miss its goal


class ActionAdjuster:
    """Under ``default`` the task's goal passes the limits. Under ``paper`` one proposal wins."""

    def __init__(self, anatomy: Anatomy, settings: AdjusterSettings | None = None) -> None:
        self._anatomy, self._joints = anatomy, anatomy.joints
        self._time = self._hurt_at = -math.inf
        self._places: RememberedPlaces | None = None
        legs = biped_of(anatomy)
        self._fall = FallReflex(anatomy, legs)
        self._footing = Footing(anatomy, legs) if legs else None
        self.configure(settings or AdjusterSettings())
        self.restart()
        self._compile()

    def _compile(self) -> None:
        """Run every inner loop once, so that no sample has to wait for the compiler."""
        rest, count = self._anatomy.rest, len(self._joints.names)
        flags = np.full(count, PAIN)
        self.decide(Feeling(0.0, "ready", rest, np.ones(count), flags, PAIN, {}))
        for arm in self._anatomy.arms:
            Kinematics(self._anatomy).tip(rest, arm)
        self.forget()
        self.restart()

    def forget(self) -> None:
        """Forget the places that hurt and all else, as when a simulation starts afresh."""
        assert self._places
        self._time = self._hurt_at = -math.inf
        self._places.forget()
        self._contact.forget()

    def configure(self, settings: AdjusterSettings) -> None:
        """Take other settings, from the next sample on."""
        anatomy, remembered = self._anatomy, self.places
        self.settings = settings
        self._contact = ContactLimit(anatomy, settings)
        self._places = RememberedPlaces(anatomy, settings)
        self._places.places = remembered
        limits: list[Limit] = [
            CatchingUp(anatomy, settings),
            Resting(),
            self._places,
            self._contact,
            *([self._footing] if self._footing else []),
        ]
        self._limits = limits if settings.method == "default" else []

    def restart(self) -> None:
        """Drop every path, and go on from the next measured position."""
        self._task: Task | None = None
        self._situation: Situation | None = None
        self._pending: Path | None = None
        self._goal: Floats | None = None
        self._contact.let_go()
        self._fall.active = False
        if self._footing:
            self._footing.let_go()

    def go_on_from(self, goal: Floats) -> None:
        """Hear the goal that the servos hold. From their position, loaded ones would sag again."""
        self._pending, self._task, self._goal = self.path, None, goal

    @property
    def path(self) -> Path | None:
        """The outside controller's trajectory, until the robot has been sent to its end."""
        return self._task.path if self._task else self._pending

    @property
    def places(self) -> list[Place]:
        """Where an arm has been hurt, and now arrives slowly."""
        return self._places.places if self._places else []

    def follow(self, path: Path | None) -> None:
        """Replace the outside controller's trajectory, or cancel it."""
        if self._task:
            self._task.follow(path)
        else:
            self._pending = path

    def decide(
        self,
        feeling: Feeling,
        task: Proposal | None = None,
        pain: Proposal | None = None,
        calibration: Floats | None = None,
    ) -> Decision:
        """Choose for one sample. A proposal of None means that its learner is silent."""
        step, self._time = feeling.time - self._time, feeling.time
        if feeling.status == "fault":
            self.restart()
            return Decision(feeling.time, "stop", "the pain sensor has a fault", None)
        if self._task is None or step < 0:
            self._task, step = self._begin(feeling.position), _USUAL_STEP
        assert self._goal is not None
        advance = min(self._late.advance(step), LONGEST_GAP / 2)
        step, last = min(step or _USUAL_STEP, LONGEST_GAP / 2), self._goal
        if feeling.status == "calibrating":
            self._situation = None
            self._task.follow(None)
            self._task.give_up(
                self._send(feeling, last if calibration is None else calibration, last, step)
            )
            if calibration is None:
                return Decision(feeling.time, "hold", "waiting for calibration", self._goal)
            return Decision(feeling.time, "calibration", "learning the normal loads", self._goal)

        if self.settings.method == "default" and (feeling.fall or self._fall.active):
            return self._in_fall(feeling, last, step)

        hurts, relief = feeling.summary & HURT, pain.velocity if pain else None
        velocity = task.velocity if task else None
        source: Source = "task" if self._task.commanding or velocity is not None else "hold"
        if hurts and self.settings.method == "default":
            source, velocity, self._hurt_at = "pain" if pain else "innate", None, feeling.time
        elif (
            velocity is not None
            and 0 <= feeling.time - self._hurt_at < self.settings.rest_after_pain
        ):
            source, velocity = "task" if self._task.path else "hold", None
        elif hurts and pain and relief is not None:
            rival = 1.0 if self._task.path else task.probability if task else 0.0
            if pain.probability >= rival:
                self._task.give_up(self._send(feeling, last + relief * step, last, step))
                return Decision(feeling.time, "pain", "the more probable", self._goal)
        if not (hurts or self._task.commanding or velocity is not None or self._contact.trouble):
            self._task.give_up(last)
        self._task.advance(velocity, step, advance, last)
        wish = self._task.goal, self._task.move, self._task.speed
        self._situation = Situation(feeling, step, last, relief, *wish)
        for limit in self._limits:
            limit.observe(self._situation)
        return self._limited(self._situation, self._task, source)

    def revise(self, decision: Decision) -> Decision:
        """Decide the last sample again after ``follow``, so that a streamed goal does not wait."""
        situation, task = self._situation, self._task
        if not (situation and task and decision.time == situation.feeling.time):
            return decision
        task.revise(situation.step, situation.last_goal)
        situation.task_goal, situation.task_move = task.goal, task.move
        situation.task_speed = task.speed
        return self._limited(
            situation, task, "task" if decision.source == "hold" else decision.source
        )

    def _in_fall(self, feeling: Feeling, last: Floats, step: float) -> Decision:
        self._situation = None
        if (wanted := self._fall.goal(feeling, last)) is None:
            self.restart()
            return Decision(feeling.time, "stop", FALLEN, None)
        goal = self._send(feeling, wanted, last, step)
        return Decision(feeling.time, "fall", "falling: going soft, and sparing the head", goal)

    def _begin(self, position: Floats) -> Task:
        if self._goal is None or self._task or not np.abs(self._goal - position).max() <= _SAG:
            self._goal = position
        task, self._late = Task(self._anatomy, self._goal), LateSamples()
        task.follow(self._pending)
        self._pending = None
        return task

    def _limited(self, situation: Situation, task: Task, source: Source) -> Decision:
        goal, feeling = task.goal, situation.feeling
        reason = "no pain" if source == "task" else "nothing to do"
        for limit in self._limits:
            if (allowed := limit.restrict(situation, goal)) is not goal:
                goal, reason = allowed, limit.reason
        if source in ("pain", "innate"):
            worst = feeling.worst_joint()
            reason = f"{self._joints.names[worst]}: {explain(int(feeling.flags[worst]) & HURT)}"
        if self._contact.trouble:
            reason = f"{reason}; {self._contact.trouble}"
        if self._footing and self._footing.holds:
            source, reason = "stumble", self._footing.reason
        goal = self._send(feeling, goal, situation.last_goal, situation.step + task.saved)
        return Decision(feeling.time, source, reason, goal)

    def _send(self, feeling: Feeling, wanted: Floats, last: Floats, step: float) -> Floats:
        joints, goal = self._joints, wanted.copy()
        limits = joints.lower, joints.upper, joints.max_speed
        self._goal = goal if _keep_in_reach(goal, last, feeling.position, *limits, step) else wanted
        return self._goal


@compiled
def _keep_in_reach(
    goal: Floats,
    last: Floats,
    position: Floats,
    lower: Floats,
    upper: Floats,
    speed: Floats,
    step: float,
) -> bool:
    """Keep to the joint limits, the speed limits and the horizon. Return whether that told."""
    changed = False
    for j in range(len(goal)):
        reach, travel = HORIZON * speed[j], step * speed[j]
        near = min(
            max(min(max(goal[j], lower[j]), upper[j]), position[j] - reach), position[j] + reach
        )
        # This range holds the position, so it moves no goal further from there.
        near = min(
            max(near, min(last[j], position[j]) - travel), max(last[j], position[j]) + travel
        )
        changed |= near != goal[j]
        goal[j] = near
    return changed
