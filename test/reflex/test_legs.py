"""Walking, kicks and falls, against the simulator's truth."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.trials import HUMANOID, SO101, readings_of

from colbag.autonomy.messages import FALLEN
from colbag.errors import ColbagError
from colbag.experiments.trials import legs
from colbag.experiments.trials.methods import control
from colbag.experiments.trials.stage import Scenario, perform
from colbag.pain.balance import Balance
from colbag.pain.sensor import PainSensor
from colbag.robots.gait import Gait
from colbag.robots.interface import Imu
from colbag.robots.sim.hand import wait
from colbag.robots.simulated import PERIOD


def watched(script, repeat=0):
    """Return the guarded robot, its figures, and its postures without repeats."""
    postures = []
    with HUMANOID.stage(repeat) as stage:
        robot = control("default", stage, HUMANOID.calibration, None)

        def watching(stage):
            for _ in script(stage):
                if postures[-1:] != [robot.feeling.posture]:
                    postures.append(robot.feeling.posture)
                yield

        return robot, perform(Scenario(watching), stage, robot), postures


@pytest.mark.parametrize(("forward", "turn"), [(0.1, 0.0), (-0.1, 0.0), (0.06, 0.3), (0.0, -0.3)])
def test_the_gait_goes_about_as_it_is_told(forward, turn):
    with HUMANOID.stage() as stage:
        gait, robot = Gait(HUMANOID.anatomy), stage.robot
        robot.enable()
        track = []
        for _ in wait(5):
            robot.command(gait.step(forward, turn, PERIOD))
            robot.read()
            track.append(robot.root_pose())
    (start, first), (end, last) = (track[k] for k in (-201, -1))
    yaws = Rotation.from_quat([first, last]).as_euler("zyx")[:, 0]
    expected = max(forward, forward * 2 / 3)  # backwards, the soles slip more
    heading = np.array([math.cos(yaws.mean()), math.sin(yaws.mean()), 0])
    assert np.subtract(end, start) @ heading / 2 == pytest.approx(expected, abs=0.025)
    assert np.diff(yaws)[0] / 2 == pytest.approx(turn, abs=0.1)


def test_an_arm_has_no_gait():
    with pytest.raises(ColbagError, match="two feet, and this one has 0"):
        Gait(SO101.anatomy)


def test_stopping_and_going_with_late_goals_does_not_hurt():
    def script(stage):
        gait, late = Gait(stage.anatomy), 0
        for period, _ in enumerate(wait(30)):
            pose = gait.step(0.1 * (period % 400 < 200), 0.0, PERIOD)
            late = stage.random.integers(3, 9) if stage.random.random() < 0.02 else late - 1
            stage.goal = stage.goal if late > 0 else pose
            yield

    _, figures, postures = watched(script)
    assert (figures["false_pains"], figures["falls"]) == (0, 0)
    assert set(postures) == {"standing", "stepping"}


def test_being_picked_up_and_tipped_is_no_fall():
    _, figures, postures = watched(legs.SCENARIOS["picked up"].script)
    assert figures["false_pains"] == 0
    assert set(postures) == {"standing", "held up"}


def test_a_foot_that_hits_something_is_put_down_and_the_robot_stands():
    none, default = (
        [HUMANOID.trial("kick", method, repeat=repeat) for repeat in range(6)]
        for method in ("none", "default")
    )
    assert sum(t["overload"] for t in default) < sum(t["overload"] for t in none) / 2
    assert not any(trial["falls"] for trial in default)
    assert sum(trial["felt_in_60_ms"] for trial in default) >= 3


@pytest.mark.parametrize("repeat", range(4))
def test_a_fall_is_announced_early_and_ends_in_the_safe_state(repeat):
    robot, figures, postures = watched(legs.SCENARIOS["fall"].script, repeat)
    assert figures["fall_warning"] >= 0.15
    assert postures[-2:] == ["falling", "lying"]
    assert robot.fault == FALLEN
    assert not robot.feeling.pain


def test_the_head_is_spared():
    none, default = (
        np.array([HUMANOID.trial("fall", method, repeat=k)["head_force"] for k in range(8)])
        for method in ("none", "default")
    )
    assert default.sum() < none.sum() / 4


@pytest.mark.parametrize("repeat", range(4))
def test_a_push_that_it_just_withstands_is_no_fall(repeat):
    _, figures, postures = watched(partial(legs.push, impulse=0.21), repeat)
    assert not figures["falls"]
    assert "falling" not in postures


def test_the_way_up_follows_the_truth_through_a_fall():
    balance, errors = Balance(HUMANOID.anatomy), []
    with HUMANOID.stage() as stage:
        for _ in wait(0.3):
            reading = stage.robot.read()
            balance.update(reading.time, reading.position, reading.imu)
        for _ in legs.push(stage, 0.54):
            reading = stage.robot.read()
            balance.update(reading.time, reading.position, reading.imu)
            truth = Rotation.from_quat(stage.robot.root_pose()[1]).inv().apply([0, 0, 1])
            errors.append(np.linalg.norm(truth - balance.root_up))
    assert max(errors[:35]) < 0.1
    assert errors[-1] < 0.02


@pytest.mark.parametrize(
    ("imu", "news"),
    [
        (None, "silent or NaN"),
        (Imu("imu_link", (math.nan, 0.0, 0.0), (0.0, 0.0, 9.8)), "silent or NaN"),
        (Imu("imu_link", (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), "silent or NaN"),
        (Imu("gyro", (0.0, 0.0, 0.0), (0.0, 0.0, 9.8)), "no link 'gyro'"),
    ],
)
def test_an_imu_that_fails_is_named(imu, news):
    sensor = PainSensor(HUMANOID.anatomy, calibration=HUMANOID.calibration)
    for count, reading in enumerate(readings_of(HUMANOID, lambda _: wait(0.1))):
        feeling = sensor.feel(reading if count < 50 else replace(reading, imu=imu))
    assert news in sensor.detail
    assert (feeling.status, feeling.posture) == ("ready", "standing")
