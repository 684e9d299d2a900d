"""What the plug-in is made of, which needs no LeRobot: the paced guard and its learning."""

import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.lerobot_arms import MODEL, emulated_arm
from support.manual import blocks_of

from colbag.autonomy.directions import reversed_joints
from colbag.autonomy.protect import protect
from colbag.errors import ColbagError
from colbag.experiments.trials.stage import Stage
from colbag.experiments.trials.teleoperation import teleoperate
from colbag.pain.recording import record
from colbag.robots.anatomy import find_anatomy
from colbag.robots.servos.servo_map import save_map
from colbag.robots.simulated import SimulatedRobot

ANATOMY = find_anatomy(MODEL)
NAMES = MODEL.joints.names


@pytest.fixture(scope="module")
def work():
    with closing(SimulatedRobot(ANATOMY, 0, 0.1)) as robot:
        stage, readings = Stage(robot, 0), []
        robot.enable()
        for _ in teleoperate(stage, 64):
            robot.command(stage.goal)
            readings.append(robot.read())
    return readings


@pytest.fixture
def simulated():
    """Returns a function that protects a simulated arm."""
    made = []

    def make(**options):
        robot = SimulatedRobot(ANATOMY)
        made.append(protect(robot, MODEL, black_box=False, **{"paced": False} | options))
        return robot, made[-1]

    yield make
    for protected in made:
        protected.close(release=False)


def mirrored(reading, joints):
    signs = np.where(np.isin(NAMES, joints), -1.0, 1.0)
    signals = ("position", "velocity", "effort")
    return replace(reading, **{name: signs * getattr(reading, name) for name in signals})


def run(robot, seconds):
    for _ in range(round(100 * seconds)):
        robot.step()


@pytest.mark.parametrize("joints", [[], ["shoulder_lift"], ["elbow_flex", "wrist_flex"]])
def test_reversed_joints_are_found_from_the_work(work, joints):
    recording = record(NAMES, [mirrored(reading, joints) for reading in work])
    assert reversed_joints(recording, ANATOMY) == joints


def test_a_reversed_joint_is_named_and_nothing_is_learned(work, simulated, colbag_home, caplog):
    sensor = simulated(check_directions=True)[1].guard.sensor
    for reading in work:
        sensor.feel(mirrored(reading, ["elbow_flex"]))
    assert "elbow_flex turned the other way" in caplog.text
    assert sensor.detector is None and sensor.status == "ready"
    assert not list(colbag_home.rglob("calibration.json"))


def test_the_work_is_learned_and_stored_and_a_parked_arm_is_no_fault(work, simulated):
    first = simulated(check_directions=True)[1]
    for reading in work:
        first.guard.sensor.feel(reading)
    with pytest.raises(ColbagError, match="another colbag is using it"):
        simulated()
    first.close()
    second = simulated()[1]
    sensor = second.guard.sensor
    assert sensor.detector.calibration == first.guard.sensor.detector.calibration
    for time in np.arange(0, 6, 0.01):
        assert sensor.feel(replace(work[-1], time=time)).status == "ready"
    second.close()
    assert simulated(relearn=True)[1].guard.sensor.detector is None


def test_one_command_is_carried_through_but_a_blocked_one_does_not_lie_in_wait(simulated):
    arm, robot = simulated()
    robot.enable()
    sent = robot.command(np.array([1.5, *[np.nan] * 5]))
    assert sent == pytest.approx(arm.goal) and sent[0] < 0.1
    run(robot, 3)
    assert arm.true_position[0] == pytest.approx(1.5, abs=0.03)

    arm.servos.state["jammed"][0] = True
    robot.command(np.zeros(6))
    run(robot, 2.5)
    arm.servos.state["jammed"][0] = False
    run(robot, 2)
    assert arm.true_position[0] > 1.3


def test_the_guard_keeps_its_pace_alone_and_stops_after_being_held_up(simulated):
    arm, robot = simulated(paced=True, timeout=60)
    stepped, read = threading.Semaphore(0), arm.read
    arm.read = lambda: (stepped.release(), read())[1]
    robot.enable()
    assert all(stepped.acquire(timeout=30) for _ in range(20))
    with robot._lock:
        robot._stepped_at -= 61
    with pytest.raises(ColbagError, match="the guard was held up for 6"):
        robot.command(np.ones(6))
    assert np.abs(arm.goal).max() < 0.1
    robot.enable()
    assert robot.read().time > 0


def test_after_a_short_freeze_the_arm_catches_up_gently(simulated):
    arm, robot = simulated()
    robot.enable()
    for _ in range(5):
        robot.command(np.zeros(6))
        robot.step()
    robot._paced, robot._timeout, robot._stepped_at = True, np.inf, robot._stepped_at - 1
    robot.command(np.array([1.5, 0, 0, 0, 0, 0]))
    robot._paced = False
    run(robot, 0.5)
    assert 0.2 < arm.true_position[0] < 0.55


def test_the_manuals_program_guards_real_servos(tmp_path):
    emulator, _ = emulated_arm(tmp_path / "port", paced=False)
    program = blocks_of("lerobot.md", "python")
    program = program.replace("Connection(", "Connection(patience=10.0, joints=")
    program = program.replace('"my-arm"', '"my-arm", timeout=60')
    without_a_simulator = "import sys; sys.modules['pybullet'] = sys.modules['rclpy'] = None\n"
    with emulator:
        save_map(tmp_path / "servos.yaml", emulator.verified_map())
        command = [sys.executable, "-c", without_a_simulator + program]
        subprocess.run(command, cwd=tmp_path, check=True)
        assert emulator.mechanics.position[0] > 0.1
        assert not any(servo.demand().powered for servo in emulator.servos.values())


def test_the_guard_imports_without_the_modules_that_windows_lacks():
    absent = "import sys; sys.modules.update(dict.fromkeys(['fcntl', 'grp', 'termios', 'tty']))"
    modules = "colbag.autonomy.lerobot_guard, colbag.robots.servos.rustypot_bus"
    subprocess.run([sys.executable, "-c", f"{absent}; import {modules}"], check=True)
