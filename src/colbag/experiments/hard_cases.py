"""Cases in which giving way does not help. Does the pain learner find something better?"""

from statistics import fmean

from colbag.autonomy.guard import Guard, GuardedRobot
from colbag.autonomy.pain_learner import PainLearner
from colbag.autonomy.settings import LearnerSettings
from colbag.experiments.harness import Row
from colbag.experiments.trials.methods import Bare
from colbag.experiments.trials.running import SCENARIOS, Subject
from colbag.experiments.trials.stage import perform

CASES = ("steady pull", "weight", "trap")


def run_seed(seed: int, lessons: int, tests: int) -> list[Row]:
    """Return each case's overload (N·m·s) with the innate reflex, and after some lessons."""
    subject = Subject("humanoid", seed=seed)

    def overload(case: str, learner: PainLearner | None, repeat: int) -> float:
        with subject.stage(repeat) as stage:
            guard = Guard(subject.anatomy, subject.calibration, pain=learner)
            robot = GuardedRobot(Bare(stage), guard)
            return perform(SCENARIOS["humanoid"][case], stage, robot)["overload"]

    learner = PainLearner(subject.anatomy, LearnerSettings(seed=seed))
    for lesson in range(lessons * len(CASES)):
        overload(CASES[lesson % len(CASES)], learner, tests + lesson)
    learner.q.learning = learner.explores = False
    return [
        {
            "seed": seed,
            "case": case,
            "innate": fmean(overload(case, None, repeat) for repeat in range(tests)),
            "learned": fmean(overload(case, learner, repeat) for repeat in range(tests)),
        }
        for case in CASES
    ]
