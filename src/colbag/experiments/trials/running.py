"""Build a robot for the trials, calibrate it, find its fixed limit, and put it through them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from colbag.autonomy.guard import calibrate_by_moving
from colbag.errors import ColbagError
from colbag.experiments.humanoid import MASS_ERROR
from colbag.experiments.trials import arm, humanoid, legs
from colbag.experiments.trials.methods import Bare, Limit, control
from colbag.experiments.trials.stage import Scenario, Stage, Tally, perform
from colbag.numeric import Floats
from colbag.pain.calibration import Calibration
from colbag.pain.settings import PainSettings
from colbag.robots.anatomy import Anatomy, find_anatomy
from colbag.robots.interface import Reading
from colbag.robots.model import load_model
from colbag.robots.sim.servo_specs import ServoSpec, driven_by
from colbag.robots.sim.simulator import Engine
from colbag.robots.simulated import SimulatedRobot

SCENARIOS = {"so101": arm.SCENARIOS, "humanoid": humanoid.SCENARIOS}
TUNING_SEED = 1000
TRACKING_ALLOWANCE = 1.2  # times the bare robot's error: the work still gets done

_SHARES = np.arange(1, 21) / 20


@dataclass(frozen=True)
class Subject:
    """One robot, whose links are each 10% off their mass. The seed also draws its trials."""

    robot: str
    engine: Engine = "pybullet"
    seed: int = 0
    servo: ServoSpec | None = None
    """In place of the URDF's."""

    @cached_property
    def anatomy(self) -> Anatomy:
        model = load_model(self.robot)
        return find_anatomy(model, driven_by(model.joints, self.servo) if self.servo else None)

    @property
    def scenarios(self) -> dict[str, Scenario]:
        """A robot that is given by its URDF is taken for a biped."""
        return SCENARIOS.get(self.robot, legs.SCENARIOS)

    @cached_property
    def calibration(self) -> Calibration:
        with self.stage() as stage:
            return calibrate_by_moving(stage.robot, self.anatomy, PainSettings(seed=self.seed))

    @contextmanager
    def stage(self, repeat: int = 0) -> Iterator[Stage]:
        servos = [self.servo] * len(self.anatomy.rest) if self.servo else None
        robot = SimulatedRobot(
            self.anatomy, self.seed, MASS_ERROR, engine=self.engine, servos=servos
        )
        with closing(robot):
            yield Stage(robot, 1000 * self.seed + repeat)

    def trial(
        self, scenario: str | Scenario, method: str, limit: Limit | None = None, repeat: int = 0
    ) -> dict[str, float]:
        scenario = self.scenarios[scenario] if isinstance(scenario, str) else scenario
        calibration = None if method in ("none", "limit") else self.calibration
        with self.stage(repeat) as stage:
            return perform(scenario, stage, control(method, stage, calibration, limit))

    def calibration_trial(self, start: Floats, repeat: int = 0) -> dict[str, float]:
        """Calibrate from a pose. ``failures`` is 1 if that does not finish."""
        with self.stage(repeat) as stage:
            stage.robot.reset(start)
            stage.free[:] = False
            watched, failures = _Watched(stage), 0
            try:
                calibrate_by_moving(watched, self.anatomy, PainSettings(seed=stage.seed))
            except ColbagError:
                failures = 1
            return {**watched.tally.figures(), "failures": failures}


class _Watched(Bare):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.tally = Tally(stage)

    def read(self) -> Reading:
        reading = super().read()
        self.tally.add(reading, hurts=False)
        return reading


def tightest_limit(robot: str) -> Limit:
    """Return the lowest effort limit or goal clip with which the unhurt work still gets done."""
    subject = Subject(robot, seed=TUNING_SEED)
    work = [scenario for scenario in subject.scenarios.values() if scenario.unhurt]
    bare = [subject.trial(scenario, "none") for scenario in work]

    def suffices(limit: Limit) -> bool:
        results = (subject.trial(scenario, "limit", limit) for scenario in work)
        return all(
            limited["falls"] <= free["falls"]
            and limited["tracking_error"] <= TRACKING_ALLOWANCE * free["tracking_error"]
            for limited, free in zip(results, bare, strict=True)
        )

    low, high = 0, len(_SHARES) - 1
    while low < high:
        middle = (low + high) // 2
        enough = suffices(Limit("effort", float(_SHARES[middle])))
        low, high = (low, middle) if enough else (middle + 1, high)
    best = Limit("effort", float(_SHARES[low]))
    for share in _SHARES[:low][::-1]:
        if not suffices(clip := Limit("goal", float(share))):
            break
        best = clip
    return best
