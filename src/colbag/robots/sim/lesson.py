"""Trials in which a simulated teacher, or a person, leads an arm round an obstacle to a target."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from colbag.robots.sim.hand import Hand, Script, wait
from colbag.robots.sim.reports import Outcome
from colbag.robots.sim.scene import ReachScene
from colbag.robots.sim.simulator import Point
from colbag.robots.simulated import SimulatedRobot

GUIDED_TRIALS = 20
_TRIAL_SECONDS = 7.0
_DETOUR = np.array([0.45, 0.65, -0.15])  # in reaches: forward, outward and up from the shoulder
_CLEAR_ABOVE = np.array([0.0, 0.0, -0.33])


@dataclass(slots=True)
class Assignment:
    """What the teacher tells the robot of a trial. ``reward`` is for the last period."""

    trial: int
    target: Point
    outcome: Outcome = "running"
    reward: float = 0.0
    guided: bool = False


class Lesson:
    def __init__(self, robot: SimulatedRobot, hand: Hand, seed: int = 0) -> None:
        self.scene, self._hand = ReachScene(robot), hand
        self._random = np.random.default_rng([seed, 4])
        self.assignment = Assignment(0, self.scene.target.tolist(), "missed")

    def _destination(self, tip: Point) -> Point:
        scene = self.scene
        clear = tip[2] > scene.place(_CLEAR_ABOVE)[2]
        place: Point = (scene.target if clear else scene.place(_DETOUR)).tolist()
        return place

    def trial(self, guided: bool) -> Script:
        """Run one trial from where the robot is now. The last period tells the outcome."""
        self._assign("running").guided = guided
        arm = self.scene.arm
        pushes = self._hand.lead(arm, self._destination) if guided else wait(_TRIAL_SECONDS)
        yield from self._attempt(zip(wait(_TRIAL_SECONDS), pushes, strict=False))

    def trial_with_person(self, holds: Callable[[], bool], may_try: Callable[[], bool]) -> Script:
        """Wait until the person takes hold or lets it try. Time runs out only while it is alone."""
        told = self._assign("waiting")
        while not (holds() or may_try()):
            yield
        told.outcome = "running"
        yield from self._attempt(wait(_TRIAL_SECONDS, restart=holds))

    def _assign(self, outcome: Outcome) -> Assignment:
        self.scene.arrange(self._random)
        self.assignment = Assignment(self.assignment.trial + 1, self.scene.target.tolist(), outcome)
        return self.assignment

    def _attempt(self, periods: Iterable[object]) -> Script:
        scene, told = self.scene, self.assignment
        distance = scene.distance
        for _ in periods:
            yield
            told.reward, distance = distance - scene.distance, scene.distance
            if scene.reached:
                break
        self._hand.let_go()
        told.outcome = "reached" if scene.reached else "missed"
        told.reward += scene.reached
        yield
