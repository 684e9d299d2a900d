"""T-DTS tells which link of the simulated humanoid was touched, from the unexplained torques."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from colbag.experiments.harness import Plan, Report, Row, run_parallel
from colbag.experiments.humanoid import calibrated_humanoid
from colbag.experiments.tdts import summarise
from colbag.numeric import Floats
from colbag.pain.feeling import TOUCH
from colbag.pain.random_motion import RandomMotion
from colbag.pain.sensor import PainSensor
from colbag.pain.settings import PainSettings
from colbag.robots.sim.hand import Grip
from colbag.robots.simulated import PERIOD
from colbag.tdts import TDTSClassifier, plot_tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINKS = ("torso", "head", "l_upper_arm", "l_wrist", "r_upper_arm", "r_wrist")
FORCES = (0.4, 1.0)  # in weights of an arm
_SCATTER = 0.015  # m: how far a touch lies from the link's centre, as a standard deviation
_PUSH_PERIODS, _REST_PERIODS = 25, 15  # soft servos take a while to show a push
_MOTION_SECONDS = 60.0
TOUCHES, _TRAINING_SHARE = 1500, 0.75


def touches(seed: int) -> Iterator[tuple[Floats, str, bool]]:
    """Push a moving robot for ever. Yield the unexplained torques, the link, and if it was felt.

    The legs are left out: they carry every push, wherever it lands.
    """
    random = np.random.default_rng([seed, 3])
    with calibrated_humanoid(seed) as (robot, calibration):
        anatomy, arm = robot.anatomy, robot.anatomy.arms[0]
        sensor = PainSensor(anatomy, calibration=calibration)
        assert sensor.detector is not None
        while True:
            robot.reset()
            settings = PainSettings(
                calibration_seconds=_MOTION_SECONDS, seed=int(random.integers(2**31))
            )
            motion = RandomMotion(anatomy, anatomy.rest, settings)
            start = robot.time
            while robot.time - start < motion.duration and not robot.fallen:
                link = LINKS[random.integers(len(LINKS))]
                point = random.normal(anatomy.model.links[link].centre, _SCATTER)
                force = random.standard_normal(3)
                force *= random.uniform(*FORCES) * arm.weight / np.linalg.norm(force)
                grip = Grip(robot, link, point.tolist(), arm)
                for period in range(-_REST_PERIODS, _PUSH_PERIODS):
                    grip.update()
                    if period >= 0:
                        robot.push(robot.link_index[link], force.tolist(), grip.point)
                    robot.command(motion.at(robot.time - start + PERIOD))
                    feeling = sensor.feel(robot.read())
                yield (
                    np.delete(sensor.detector.external, anatomy.legs),
                    link,
                    bool(feeling.summary & TOUCH),
                )


def _linear() -> Any:
    # scikit-learn 1.10 replaces C by alpha, and Python 3.10 has no such release.
    penalty = {"alpha": 0.1} if "alpha" in LogisticRegression().get_params() else {"C": 10}
    return make_pipeline(StandardScaler(), LogisticRegression(**penalty, max_iter=300))


def trial(seed: int, count: int = TOUCHES) -> tuple[list[Row], TDTSClassifier]:
    """Train on the earlier felt touches and test on the later ones. Also return the tree."""
    torques, links, felt = map(np.array, zip(*islice(touches(seed), count), strict=True))
    torques, links = torques[felt], links[felt]
    cut = round(_TRAINING_SHARE * len(links))
    tree = TDTSClassifier(_linear(), random_state=seed)
    contenders = (
        ("default", "signed", tree),
        ("unsplit", "signed", _linear()),
        ("gradient_boosting", "signed", HistGradientBoostingClassifier(random_state=seed)),
        ("default", "magnitudes", TDTSClassifier(_linear(), random_state=seed)),
        ("unsplit", "magnitudes", _linear()),
    )
    rows: list[Row] = []
    for method, inputs, model in contenders:
        features = torques if inputs == "signed" else abs(torques)
        accuracy = model.fit(features[:cut], links[:cut]).score(features[cut:], links[cut:])
        figures = {"accuracy": accuracy, "leaves": getattr(model, "n_leaves_", None)}
        rows.append({"method": method, "torques": inputs, "seed": seed, **figures})
    return [{**row, "felt": float(felt.mean())} for row in rows], tree


def _plot(tree: TDTSClassifier, figure: "Figure") -> None:
    plot_tree(tree, figure.subplots())


def run(plan: Plan) -> Report:
    results = run_parallel(trial, [(seed,) for seed in plan.seeds(2, 3)], "seeds")
    trials = [row for rows, _ in results for row in rows]
    rows = [
        {**row, "error": 1 - row["accuracy"]} for row in summarise(trials, ("method", "torques"))
    ]
    note = (
        f"Which of {len(LINKS)} links of the simulated humanoid was pushed, with linear leaves. "
        f"Only the {np.mean([row['felt'] for row in trials]):.0%} of pushes that it felt count."
    )
    return Report(rows, note, {"touch_trials": trials}, {"touch": partial(_plot, results[0][1])})
