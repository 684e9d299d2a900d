"""What only the Python route has: bare steps, episodes, and clocks that start afresh."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from support.own_robot import OwnRobot
from support.robots import guarded

from colbag.autonomy.guard import Guard, GuardedRobot, calibrate_by_moving
from colbag.autonomy.pain_learner import PainLearner
from colbag.envs.pain import PainGuard
from colbag.errors import ColbagError
from colbag.pain.sensor import PainSensor
from colbag.pain.settings import PainSettings
from colbag.robots.interface import Reading
from colbag.robots.simulated import SimulatedRobot


@pytest.fixture
def robot(humanoid):
    with closing(OwnRobot(humanoid, clock=-50.0)) as own:
        yield own


class Episodes(gymnasium.Env):
    """Stands still. Each reset does the things in ``order``."""

    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, robot, anatomy, order=("rewind", "enable")):
        self.robot = self._own = robot
        self.anatomy, self._order = anatomy, order

    def reset(self, *, seed=None, options=None):
        for what in self._order:
            if what == "rewind":
                self._own.body.reset()
                self._own.clock = -self._own.body.time
            else:
                getattr(self.robot, what)()
        return 0, {}

    def step(self, action):
        self.robot.command(self.anatomy.rest)
        self.robot.read()
        return 0, 0.0, False, False, {}


@pytest.mark.parametrize(
    "order",
    [("rewind", "enable"), ("enable", "rewind"), ("rewind", "read", "enable", "read")],
    ids="-".join,
)
def test_the_wrapper_works_on_a_clock_that_resets(robot, humanoid, calibration, order):
    env = PainGuard(Episodes(robot, humanoid, order), calibration)
    for _ in range(3):
        env.reset()
        robot.commands.clear()
        assert [env.step(0)[3:] for _ in range(15)] == [(False, {"cost": 0.0})] * 15
        assert len(robot.commands) >= 15
    robot.clock -= 5
    *_, truncated, info = env.step(0)
    assert truncated
    assert "time jumped back" in info["fault"]


def test_the_guard_carries_nothing_from_one_episode_into_the_next(humanoid, calibration):
    """The same readings give the same commands, although the episode before ended in pain."""
    with closing(SimulatedRobot(humanoid)) as body:
        tape = [body.read() for _ in range(60)]
    for reading in tape[40:]:
        reading.effort[3] += 0.6

    class Replay:
        simulated, joints = True, humanoid.joints

        def read(self):
            old = next(self.left)
            signals = (old.position, old.velocity, old.effort, old.temperature, old.voltage)
            return Reading(old.time + self.start, *map(np.copy, signals))

        def enable(self):
            self.goals = []

        def command(self, position):
            self.goals.append(position)

    replay, episodes = Replay(), []
    robot = GuardedRobot(replay, Guard(humanoid, calibration))
    for replay.start in (0.0, 8.0, 0.0):
        replay.left = iter(tape)
        robot.enable()
        for _ in tape[1:]:
            robot.command(humanoid.rest + 0.1)
            robot.read()
        assert robot.feeling.pain
        episodes.append(np.array(replay.goals))
    assert np.ptp(episodes, axis=0).max() < 1e-9


def test_bare_steps_keep_hardware_stopped_until_the_guard_enables_it(robot, humanoid, calibration):
    guard = Guard(humanoid, calibration)
    guarded(guard, robot, 0.1)
    assert len(robot.commands) == 10
    robot.spoil = lambda reading: reading.effort.fill(np.nan)
    guarded(guard, robot, 0.02)
    robot.mend()
    _, decisions = guarded(guard, robot, 0.1)
    assert (len(robot.commands), robot.calls) == (10, ["hold"])
    assert decisions[-1].reason == "the robot is in its safe state"
    guard.enable(robot)
    guarded(guard, robot, 0.1)
    assert len(robot.commands) == 20


def test_what_is_for_simulation_only_never_moves_hardware(robot, humanoid, calibration):
    env = Episodes(robot, humanoid)
    env.calibrate = lambda: calibrate_by_moving(robot, humanoid)
    explorer = Guard(humanoid, calibration, pain=PainLearner(humanoid))
    for attempt in (
        lambda: PainGuard(env, method="paper"),
        lambda: Guard(humanoid, calibration, "paper").step(robot, robot.read()),
        lambda: explorer.step(robot, robot.read()),
    ):
        with pytest.raises(ColbagError, match="simulation only"):
            attempt()
    assert not robot.calls + robot.commands


@pytest.mark.parametrize(
    ("error", "raised"), [(OSError, ColbagError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_calibration_that_is_cut_short_leaves_the_safe_state(robot, humanoid, error, raised):
    def fail_later(_):
        if robot.reads > 20:
            raise error("cable out")

    robot.spoil = fail_later
    with pytest.raises(raised, match="cable out"):
        calibrate_by_moving(robot, humanoid, PainSettings(calibration_seconds=10))
    assert robot.commands
    assert robot.calls == ["enable", "hold"]


def in_ticks(reading):
    reading.position = 652 * reading.position + 2048


def test_positions_in_ticks_stop_the_robot_and_leave_no_trace(robot, humanoid, calibration):
    arm, goal = humanoid.arms[0].joints[0], humanoid.rest
    protected = GuardedRobot(robot, Guard(humanoid, calibration))
    protected.enable()
    robot.spoil = in_ticks
    for _ in range(30):
        protected.read()
    assert "outside its limits" in protected.fault and not robot.commands
    robot.mend()
    protected.enable()
    for goal[arm] in np.linspace(0, -0.5, 100):
        protected.command(goal)
        protected.read()
        assert not protected.feeling.pain
    assert robot.position == pytest.approx(goal, abs=0.1)


def test_a_sensor_by_itself_takes_ticks_for_a_fault_and_no_load(robot, humanoid, calibration):
    sensor = PainSensor(humanoid, calibration=calibration)
    robot.spoil = in_ticks
    assert {sensor.feel(robot.read()).status for _ in range(30)} == {"fault"}
    assert "outside its limits" in sensor.detail
    robot.mend()
    assert not any(sensor.feel(robot.read()).pain for _ in range(30))
