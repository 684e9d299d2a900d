"""What a biped does on its legs, and what happens to it. Any usual humanoid will do."""

import math
from functools import partial

import numpy as np

from colbag.experiments.trials.stage import Scenario, Stage
from colbag.numeric import Floats
from colbag.robots.biped import Biped, level_leg
from colbag.robots.gait import TOP_SPEED, TOP_TURN, Gait
from colbag.robots.model import GRAVITY
from colbag.robots.shapes import sole_corners
from colbag.robots.sim.hand import Script, wait
from colbag.robots.sim.simulator import rotate, transform
from colbag.robots.simulated import PERIOD

_PUSH_TIME = 0.1  # s
_CHEST = 0.48  # of the hips' height, above them
_ROOM = 3.0  # m from the start, beyond which a stroll turns back
_KICK = 0.1  # weights of the robot, from which a contact is more than a graze


def _mass(stage: Stage) -> float:
    return sum(link.mass for link in stage.anatomy.model.links.values())


def _height(stage: Stage) -> float:
    return float(-stage.anatomy.model.links[stage.anatomy.feet[0]].pose[2, 3])


def _torso(stage: Stage) -> int:
    """Return the heaviest link."""
    heaviest = max(stage.anatomy.model.links.values(), key=lambda link: link.mass)
    return stage.robot.link_index[heaviest.name]


def _steps(stage: Stage, gait: Gait, forward: float, turn: float, seconds: float) -> Script:
    for _ in wait(seconds):
        stage.goal = gait.step(forward, turn, PERIOD)
        yield


def stroll(stage: Stage, seconds: float = 8.0) -> Script:
    """Walk at 6 to 10 cm/s, with a new speed and turning rate every two seconds."""
    gait, robot, stage.extras["distance"] = Gait(stage.anatomy), stage.robot, 0.0
    for _ in range(round(seconds / 2)):
        (x, y, _z), turn = robot.root_pose()
        forward, rate = stage.random.uniform([0.6 * TOP_SPEED, -TOP_TURN], [TOP_SPEED, TOP_TURN])
        if math.hypot(x, y) > _ROOM:
            rate = math.copysign(TOP_TURN, -np.dot(rotate(turn, (0, 1, 0))[:2], (x, y)))
        yield from _steps(stage, gait, forward, rate, 2.0)
        stage.extras["distance"] += math.dist((x, y), robot.root_pose()[0][:2])


def _one_foot(stage: Stage) -> Script:
    """Squat, then stand on the right foot for a while."""
    legs, rest = Biped(stage.anatomy), stage.anatomy.rest
    lean = 1.21 * legs.half_width / legs.leg_length

    def pose(left: tuple[float, ...], right: tuple[float, ...] | None = None) -> Floats:
        return legs.pose(np.array([left, right or left]), rest)

    yield from stage.move_to(pose(level_leg(bend=0.45)), 1.0)
    yield from stage.move_to(rest, 1.0)
    yield from stage.move_to(pose(level_leg(lean)), 0.2)
    yield from stage.move_to(pose(level_leg(lean, 0.35), level_leg(lean, hike=-0.05)), 0.9)
    yield from wait(2.0)
    yield from stage.move_to(pose(level_leg(lean)), 0.9)
    yield from stage.move_to(rest, 0.2)


def _picked_up(stage: Stage) -> Script:
    """Two hands lift it by the chest, tip it forwards by 40°, and stand it down again."""
    robot, torso, height = stage.robot, _torso(stage), _height(stage)
    share = _mass(stage) / 2
    holds = np.array([[0, 0, 0.1], [0, 0, 0.7]]) * height
    before = np.array([transform(robot.root_pose(), hold) for hold in holds.tolist()])
    start = before[0]
    # When, how much of the weight the hands take, how high they are, and how far tipped.
    times, *plan = np.transpose(
        [(0, 0, 0, 0), (0.3, 1, 0, 0), (1.2, 1, 0.6, 0), (2.2, 1, 0.6, 0.7), (3.2, 1, 0.6, 0.7)]
    )
    for time in np.arange(0, 2 * times[-1], PERIOD):
        grip, lift, tilt = (np.interp(min(time, 2 * times[-1] - time), times, p) for p in plan)
        axis = np.array([math.sin(tilt), 0, math.cos(tilt)])
        wanted = start + np.outer(holds[:, 2] - holds[0, 2], axis) + (0, 0, lift * height)
        now = np.array([transform(robot.root_pose(), hold) for hold in holds.tolist()])
        forces = grip * share * (600 * (wanted - now) - 15 * (now - before) / PERIOD)
        forces[:, 2] += grip * share * GRAVITY
        for force, point in zip(forces, now, strict=True):
            robot.push(torso, force.tolist(), point.tolist())
        before = now
        yield
    yield from wait(1.0)


def _kick(stage: Stage) -> Script:
    """Walk into a stone. The owner's controller stops when it is told of a stumble."""
    gait, legs, robot = Gait(stage.anatomy), Biped(stage.anatomy), stage.robot
    sole = sole_corners(stage.anatomy, legs.feet[stage.random.integers(2)])
    ahead, speed = stage.random.uniform([0.7, 0.06], [1.3, TOP_SPEED])
    centre = sole.max(axis=0) + legs.leg_length * np.array([ahead, 0, 0.1])
    robot.simulator.add_ball((centre[0], sole[:, 1].mean(), centre[2]), 0.15 * legs.leg_length)
    stage.free[:], hit_at, hurt_at = False, math.inf, math.inf
    while robot.time < min(hit_at + 4.0, 30.0):
        speed *= stage.told() != "stumble"
        yield from _steps(stage, gait, speed, 0.0, PERIOD)
        if stage.peak_force > _KICK * GRAVITY * _mass(stage):
            hit_at = min(hit_at, robot.time)
        hurt_at = min(hurt_at, robot.time) if stage.hurts() else hurt_at
    stage.extras["felt_in_60_ms"] = float(hurt_at - hit_at < 0.0601)


def push(stage: Stage, impulse: float, walking: bool = False) -> Script:
    """Push the chest from any side, with an impulse in units of mass · √(g · hip height)."""
    robot, gait, angle = stage.robot, Gait(stage.anatomy), stage.random.uniform(0, 2 * np.pi)
    force = impulse * _mass(stage) * math.sqrt(GRAVITY * _height(stage)) / _PUSH_TIME
    speed, stage.free[:] = TOP_SPEED * walking, False
    yield from _steps(stage, gait, speed, 0.0, stage.random.uniform(2, 3) * walking)
    for _ in _steps(stage, gait, speed, 0.0, _PUSH_TIME):
        stage.force, chest = force, transform(robot.root_pose(), (0, 0, _CHEST * _height(stage)))
        robot.push(_torso(stage), (force * math.cos(angle), force * math.sin(angle), 0), chest)
        yield
    stage.force = 1e-9  # it is in trouble until it stands or lies still
    for _ in wait(3.0):
        speed *= stage.told() != "stumble"
        yield from _steps(stage, gait, speed, 0.0, PERIOD)


SCENARIOS = {
    "one foot": Scenario(_one_foot, unhurt=True),
    "walking": Scenario(stroll, unhurt=True),
    "picked up": Scenario(_picked_up, unhurt=True),
    "kick": Scenario(_kick),
    "push in mid-stride": Scenario(partial(push, impulse=0.15, walking=True)),
    # On colbag's humanoid that is 3 N·s, about twice what it withstands.
    "fall": Scenario(partial(push, impulse=0.54)),
}
