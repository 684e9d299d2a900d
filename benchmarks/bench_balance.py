"""Does the guard ever topple a robot that stands without it?

With --data DIR, DIR/urdf adds Rhoban's SigmaBan and Unitree's G1.
"""

import numpy as np
from harness import at_most, reported
from support.trials import pull

from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import Scenario
from colbag.robots.sim.hand import wait

WAYS = [(np.cos(angle), np.sin(angle), 0.0) for angle in np.arange(6) * np.pi / 3]
SHARES = (0.5, 0.8, 0.9, 0.95, 0.99)  # of the hardest pull that the bare robot withstands


def shove(way, force):
    def script(stage):
        yield from stage.hand.shove(stage.anatomy.arms[0], way, 1.5, 0.2, force)
        yield from wait(1.5)

    return Scenario(script)


def hardest_pull(subject, way):
    """Return it as a share of the robot's weight."""
    stands, falls = 0.0, 0.4
    for _ in range(7):
        middle = (stands + falls) / 2
        fell = subject.trial(pull(way, middle), "none")["falls"]
        stands, falls = (stands, middle) if fell else (middle, falls)
    return stands


def falls(subject, scenarios):
    """Return for each scenario whether the bare robot fell, and whether the guarded one did."""
    methods = "none", "default"
    return np.array([[subject.trial(s, m)["falls"] for s in scenarios] for m in methods], bool)


def long(data, seed=0, engine="mujoco"):
    robots = {"humanoid": "humanoid"}
    if data:
        robots["SigmaBan"] = str(data / "urdf/sigmaban/robot.urdf")
        robots["G1"] = str(data / "urdf/unitree_g1_23dof/g1_23dof_rev_1_0.urdf")
    for name, source in robots.items():
        subject = Subject(source, engine, seed)
        edges = [(way, hardest_pull(subject, way)) for way in WAYS]
        cases = {
            f"pulls at {share:.0%} of its limit": [pull(way, share * edge) for way, edge in edges]
            for share in SHARES
        }
        cases["shoves"] = [shove(way, force) for way in WAYS for force in (1, 2, 3)]
        for kind, scenarios in cases.items():
            bare, guarded = falls(subject, scenarios)
            row = f"balance, {name}, {len(bare)} {kind}"
            yield at_most(f"{row}: falls where the bare one stood", sum(guarded & ~bare), 0)
            if bare.any():
                yield reported(f"{row}: bare falls", bare.sum())
                yield reported(f"{row}: of those, saved", sum(bare & ~guarded))
