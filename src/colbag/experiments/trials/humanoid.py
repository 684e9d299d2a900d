"""What the owner of a humanoid does, and what happens to it."""

import math
from functools import partial

import numpy as np

from colbag.experiments.humanoid import pose
from colbag.experiments.trials import legs
from colbag.experiments.trials.arm import trapped
from colbag.experiments.trials.stage import Scenario, Stage
from colbag.experiments.trials.teleoperation import teleoperate
from colbag.numeric import Floats
from colbag.robots.sim.hand import Grip, Script, wait


def _arm_out(stage: Stage) -> Floats:
    pitch, roll, elbow = stage.random.uniform([-0.2, 0.2, -0.6], [0.3, 0.4, -0.2])
    return pose(stage.anatomy, l_shoulder_pitch=pitch, l_shoulder_roll=roll, l_elbow_pitch=elbow)


def _arm_forward(stage: Stage) -> Floats:
    return pose(
        stage.anatomy, l_shoulder_pitch=stage.random.uniform(-1.4, -1.0), l_shoulder_roll=0.2
    )


def _outward(stage: Stage) -> list[float]:
    angle = stage.random.uniform(0, np.pi)  # anywhere but into the body
    return [math.cos(angle), math.sin(angle), 0.0]


def _without_left_arm(stage: Stage) -> None:
    stage.free[stage.anatomy.arms[0].joints] = False
    stage.free[stage.anatomy.joints.names.index("waist_yaw")] = False  # it carries that arm


def _steady_pull(stage: Stage, downward: bool = False) -> Script:
    """A constant force on the forearm, which giving way does not relieve."""
    robot, arm = stage.robot, stage.anatomy.arms[0]
    grip = Grip(robot, "l_wrist", stage.anatomy.model.links["l_wrist"].centre.tolist(), arm)
    way, force = np.array([0, 0, -1] if downward else _outward(stage)), stage.random.uniform(4, 7)
    _without_left_arm(stage)
    for part in np.minimum(np.arange(400) / 100, 1.0):
        stage.force = 0.0 if robot.fallen else part * force
        robot.push(robot.link_index["l_wrist"], (stage.force * way).tolist(), grip.point)
        yield
        grip.update()
    stage.force = 0.0
    yield from wait(0.5)


def _shoves(stage: Stage) -> Script:
    _without_left_arm(stage)
    for _ in range(2):
        rise = stage.random.uniform(0.1, 0.4)
        yield from stage.hand.shove(stage.anatomy.arms[0], _outward(stage), 1.5, rise)
        yield from wait(1.5)


def _swung(stage: Stage) -> Floats:
    swing = pose(stage.anatomy, l_shoulder_pitch=stage.random.uniform(-1.1, -0.8))
    return stage.goal + swing


def _obstacle(stage: Stage) -> Script:
    """Swing an arm into a ball, stay there, and swing back."""
    start, end = stage.goal, _swung(stage)
    at = stage.kinematics.tip(start + 0.7 * (end - start), stage.anatomy.arms[0])
    stage.robot.simulator.add_ball(at.tolist(), 0.02)
    _without_left_arm(stage)
    yield from stage.move_to(end, 1.0)
    yield from wait(2.0)
    yield from stage.move_to(start, 1.0)


def _trap(stage: Stage) -> Script:
    start = stage.goal

    def struggle() -> Script:
        yield from stage.move_to(_swung(stage), 1.0)
        yield from wait(2.0)
        yield from stage.move_to(start, 1.0)

    _without_left_arm(stage)
    return trapped(stage, struggle())


SCENARIOS = {
    "teleoperation": Scenario(partial(teleoperate, seconds=10.0), unhurt=True),
    **legs.SCENARIOS,
    "steady pull": Scenario(_steady_pull, _arm_out),
    "weight": Scenario(partial(_steady_pull, downward=True), _arm_forward),
    "shoves": Scenario(_shoves, _arm_out),
    "obstacle": Scenario(_obstacle, _arm_out),
    "trap": Scenario(_trap, _arm_out),
}
