"""LeRobot's own commands drive emulated arms through the plug-in: ``make test-lerobot``.

They run in LeRobot's environment, which has no ROS, and PyBullet is hidden from them. Nothing here
depends on how quick the machine is: each step waits for what it needs.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from support.lerobot_arms import MODEL, emulated_arm, save_calibration

from colbag.logs.black_box import History, folder_of

ENVIRONMENT = os.environ.get("LEROBOT_ENVIRONMENT")
pytestmark = [
    pytest.mark.skipif(not ENVIRONMENT, reason="needs LeRobot; run make test-lerobot"),
    pytest.mark.timeout(900),
]

POSE = np.array([0.5, 0.2, -0.3, 0.4, -0.6, 0.9])  # rad, with the hand in the air
PAN, LIFT = 0, 1
PATIENCE = 400.0  # s; the first start compiles


class Desk:
    """A leader, a follower, and one of LeRobot's commands at a time."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.leader, calibration = emulated_arm(folder / "leader", running=False, paced=False)
        self.follower, _ = emulated_arm(folder / "follower", paced=False)
        for emulator in (self.leader, self.follower):
            stack.enter_context(emulator)
        for kind in ("robots/so_follower", "teleoperators/so_leader"):
            save_calibration(folder / "lerobot/calibration" / kind, "mine", calibration)
        self._be_patient()
        hiding = "import sys\nsys.modules['pybullet'] = None\n"
        (folder / "plugins/sitecustomize.py").write_text(hiding)
        self.lead(POSE)

    def _be_patient(self):
        """An emulator on a busy machine may answer later than LeRobot's 50 ms."""
        name, plugins = "lerobot_robot_patience", self.folder / "plugins"
        (plugins / f"{name}-1.dist-info").mkdir(parents=True)
        (plugins / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (plugins / f"{name}.py").write_text(
            "from lerobot.motors import SerialMotorsBus\nSerialMotorsBus.default_timeout = 10_000\n"
        )

    def lead(self, pose):
        for joint, angle in zip(MODEL.joints.names, pose, strict=True):
            self.leader.turn(joint, angle)

    def start(self, command, *options, timeout=120):
        robot = {"type": "colbag_so101", "port": self.folder / "follower", "id": "mine"}
        leader = {"type": "so101_leader", "port": self.folder / "leader", "id": "mine"}
        words = [f"--robot.{key}={value}" for key, value in robot.items()]
        if command != "replay":
            words += [f"--teleop.{key}={value}" for key, value in leader.items()]
        variables = {
            "PYTHONPATH": str(self.folder / "plugins"),
            "HF_LEROBOT_HOME": str(self.folder / "lerobot"),
            "HF_HOME": str(self.folder / "hub"),
            "HF_HUB_OFFLINE": "1",
            "OMP_NUM_THREADS": "1",
        }
        program = Path(ENVIRONMENT).absolute() / "bin" / f"lerobot-{command}"
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [program, *words, f"--robot.guard_timeout={timeout}", *options],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=os.environ | variables,
                # A shell's background job ignores Ctrl-C, and so would its children.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self._stack.callback(self.process.wait)
        self._stack.callback(self.process.kill)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while True:
            ended = self.process.poll() is not None
            if condition():
                return
            assert not ended and time.monotonic() < deadline, self.log
            time.sleep(0.02)

    def is_at(self, pose):
        return np.abs(self.follower.mechanics.position - pose).max() < 0.15

    def teleoperate(self, **options):
        self.start("teleoperate", **options)
        self.until(lambda: self.is_at(POSE))

    def ends(self):
        return self.process.wait(PATIENCE)

    @property
    def powered(self):
        with self.follower.lock:
            return [servo.demand().powered for servo in self.follower.servos.values()]

    def let_time_pass(self, seconds):
        end = self.follower.time + seconds
        while self.follower.time < end:
            time.sleep(0.02)


@pytest.fixture
def desk(tmp_path):
    with ExitStack() as stack:
        yield Desk(tmp_path, stack)


def assert_is_down(desk):
    """The emulator stands still without torque, so an arm that was dropped would stay up."""
    assert not any(desk.powered), desk.log
    assert desk.follower.mechanics.position[LIFT] > POSE[LIFT] + 0.1, desk.log


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_teleoperation_is_followed_and_ends_with_the_arm_let_down(desk, ending):
    desk.teleoperate()
    desk.until(lambda: "learns from the work" in desk.log)
    desk.process.send_signal(ending)
    assert desk.ends() == 0, desk.log
    assert_is_down(desk)
    assert "Traceback" not in desk.log


def test_a_recording_keeps_its_features_names_what_hurt_and_is_replayed(desk):
    root = desk.folder / "data"
    data = ["--dataset.repo_id=me/test", f"--dataset.root={root}", "--play_sounds=false"]
    episode = ["num_episodes=1", "episode_time_s=8", "single_task=wave", "push_to_hub=false"]
    desk.follower.mechanics.jammed[PAN] = True
    desk.start("record", *data, *(f"--dataset.{option}" for option in episode))
    assert desk.ends() == 0, desk.log
    info = json.loads((root / "meta/info.json").read_text())
    assert info["robot_type"] == "so_follower"
    for feature in ("action", "observation.state"):
        assert info["features"][feature]["names"] == [f"{n}.pos" for n in MODEL.joints.names]
    assert "shoulder_pan hurts" in desk.log
    history, deadline = History(folder_of("python-lerobot-mine")), time.monotonic() + PATIENCE
    while not {"pain", "activity"} <= {one.kind for one in history.incidents()}:
        assert time.monotonic() < deadline  # the black box's writer may outlive the command
        time.sleep(0.1)
    assert any("shoulder_pan" in one.joints for one in history.incidents())
    assert "pain during: Recording episode 0" in [one.cause for one in history.incidents()]

    desk.follower.mechanics.jammed[PAN] = False
    desk.start("replay", *data, "--dataset.episode=0")
    assert desk.ends() == 0, desk.log
    assert desk.follower.mechanics.position[PAN] == pytest.approx(POSE[PAN], abs=0.15)
    assert_is_down(desk)


def test_a_killed_process_leaves_the_arm_holding_and_pressing_no_harder(desk):
    desk.follower.mechanics.jammed[PAN] = True
    desk.lead(POSE * [3, 1, 1, 1, 1, 1])
    desk.start("teleoperate")
    desk.until(lambda: "shoulder_pan hurts" in desk.log and desk.is_at([0, *POSE[1:]]))
    desk.until(lambda: abs(desk.follower.mechanics.duty[PAN]) < 0.5)
    desk.process.kill()
    desk.let_time_pass(3.0)
    assert all(desk.powered) and desk.is_at([0, *POSE[1:]])
    assert not desk.follower.servos["shoulder_pan"].errors  # unguarded, it trips within 2 s


def test_a_frozen_process_wakes_to_a_stopped_arm_and_lets_it_down(desk):
    desk.teleoperate(timeout=10)
    desk.process.send_signal(signal.SIGSTOP)
    desk.lead(-POSE * [1, 0, 0, 0, 0, 0])
    time.sleep(10.5)
    assert all(desk.powered) and desk.is_at(POSE)
    desk.process.send_signal(signal.SIGCONT)
    assert desk.ends() == 1, desk.log
    assert "the guard was held up" in desk.log
    assert desk.follower.mechanics.position[PAN] == pytest.approx(POSE[PAN], abs=0.15)
    assert_is_down(desk)


def test_an_unplugged_adapter_is_named_and_the_arm_holds(desk):
    desk.teleoperate()
    with desk.follower.lock:
        desk.follower.terminal.unplug()
    assert desk.ends() == 1, desk.log
    assert "is it unplugged?" in desk.log
    desk.let_time_pass(0.5)
    assert all(desk.powered) and desk.is_at(POSE)
