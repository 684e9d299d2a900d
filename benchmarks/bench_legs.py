"""The legs' scenarios of ``colbag experiment trials``, for longer and many times over.

With --data DIR, DIR/urdf adds Rhoban's SigmaBan.
"""

from functools import partial

import numpy as np
import placo_walk
from harness import at_least, at_most, reported

from colbag.experiments.trials import legs
from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import Scenario

REPEATS = 40


def many(subject, scenario, method, repeats=REPEATS):
    trials = [subject.trial(scenario, method, repeat=repeat) for repeat in range(repeats)]
    return {key: np.array([trial[key] for trial in trials]) for key in trials[0]}


def walks(name, subject):
    gaits = {
        "own gait": (Scenario(partial(legs.stroll, seconds=600)), 600),
        "placo": (placo_walk.scenario(subject.anatomy, 120), 120),
    }
    for gait, (scenario, seconds) in gaits.items():
        none, default = (subject.trial(scenario, method) for method in ("none", "default"))
        walk = f"{name}, {seconds} s of {gait}"
        yield reported(f"{walk}: unguarded cm/s", 100 * none["distance"] / seconds)
        yield at_least(
            f"{walk}: distance / unguarded", default["distance"] / none["distance"], 0.95
        )
        yield at_most(f"{walk}: false pains", default["false_pains"], 0)
        yield at_most(f"{walk}: falls", default["falls"], none["falls"])


def kicks(name, subject):
    none, default = (many(subject, "kick", method) for method in ("none", "default"))
    yield at_least(f"{name}: kicks that hurt within 60 ms", default["felt_in_60_ms"].mean(), 0.95)
    yield reported(f"{name}: unguarded falls in {REPEATS} kicks", none["falls"].sum())
    yield at_most(f"{name}: guarded falls", default["falls"].sum(), none["falls"].sum() / 2)


def pushes(name, subject):
    """From gentle to just toppling, standing and in mid-stride."""
    for walking in (False, True):

        def push(stage, walking=walking):
            return legs.push(stage, stage.random.uniform(0.05, 0.3), walking)

        none, default = (many(subject, Scenario(push), method) for method in ("none", "default"))
        pushed = f"{name}, {REPEATS} pushes {'in mid-stride' if walking else 'at rest'}"
        yield reported(f"{pushed}: unguarded falls", none["falls"].sum())
        yield reported(f"{pushed}: guarded falls", default["falls"].sum())
        yield at_most(
            f"{pushed}: where the bare one stood", sum(default["falls"] > none["falls"]), 0
        )
        yield at_most(f"{pushed}: false warnings", default["false_fall_warnings"].sum(), 0)
        warnings = default["fall_warning"][default["falls"] > 0]
        yield at_least(f"{pushed}: announced 150 ms early", np.mean(warnings >= 0.15), 0.99)


def falls(name, subject):
    results = {method: many(subject, "fall", method) for method in ("none", "limp", "default")}
    warnings = results["default"]["fall_warning"]
    yield at_least(f"{name}: falls announced 150 ms early", np.mean(warnings >= 0.15), 0.99)
    yield reported(f"{name}: least warning, ms", 1000 * warnings.min())
    for figure, goal in (
        ("overload", 0.1),
        ("peak_torque", 0.2),
        ("head_force", None),
        ("peak_force", None),
    ):
        bare, limp, default = (result[figure].mean() for result in results.values())
        yield reported(f"{name}, falls: unguarded {figure}", bare)
        yield reported(f"{name}, falls: limp {figure} / unguarded", limp / bare)
        row = f"{name}, falls: {figure} / unguarded"
        yield at_most(row, default / bare, goal) if goal else reported(row, default / bare)
    for method, result in results.items():
        spared, row = np.mean(result["head_force"] == 0), f"{name}, falls: head spared, {method}"
        yield at_least(row, spared, 0.95) if method == "default" else reported(row, spared)


def subjects(data):
    yield "legs, humanoid, mujoco", Subject("humanoid", "mujoco")
    yield "legs, humanoid, pybullet", Subject("humanoid", "pybullet")
    if data:
        yield "legs, SigmaBan, mujoco", Subject(str(data / "urdf/sigmaban/robot.urdf"), "mujoco")


def long(data):
    for name, subject in subjects(data):
        for part in (walks, kicks, pushes, falls):
            yield from part(name, subject)
