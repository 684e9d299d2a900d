"""Each rule of "first, do no harm", against the simulator's truth."""

from contextlib import contextmanager

import numpy as np
import pytest
from support.trials import HUMANOID, SO101, pull

from colbag.autonomy.guard import Guard, GuardedRobot
from colbag.autonomy.inbox import Inbox
from colbag.autonomy.path import Path
from colbag.errors import ColbagError
from colbag.experiments.humanoid import pose
from colbag.experiments.trials import arm, summarise
from colbag.experiments.trials.methods import Bare, Limit
from colbag.experiments.trials.running import SCENARIOS, Subject
from colbag.experiments.trials.stage import Tally
from colbag.robots.clearance import Clearance
from colbag.robots.sim.hand import wait

SUBJECTS = {"so101": SO101, "humanoid": HUMANOID}
NAMES = SO101.anatomy.joints.names


def cases(unhurt):
    return [(r, name) for r in SCENARIOS for name, s in SCENARIOS[r].items() if s.unhurt == unhurt]


def both(robot, scenario, repeat=0):
    return (SUBJECTS[robot].trial(scenario, m, repeat=repeat) for m in ("none", "default"))


@contextmanager
def guarded(subject, start, **conditions):
    """Yields the stage, the guarded robot, and a function that runs it and returns the truth."""
    with subject.stage() as stage:
        stage.goal = start.copy()
        stage.robot.reset(start, **conditions)
        robot = GuardedRobot(stage.robot, Guard(subject.anatomy, subject.calibration))
        robot.enable()

        def run(script):
            tally = Tally(stage)
            for _ in wait(script) if isinstance(script, int | float) else script:
                tally.add(robot.read(), False)
            return tally.figures()

        yield stage, robot, run


@pytest.mark.parametrize(("robot", "scenario"), cases(unhurt=True))
def test_unhurt_it_is_not_there(robot, scenario):
    none, default = both(robot, scenario)
    assert (default["false_pains"], default["falls"]) == (0, 0)
    assert default["tracking_error"] < 1.05 * none["tracking_error"]
    assert default.get("distance", 1) > 0.95 * none.get("distance", 1)


@pytest.mark.parametrize(("robot", "scenario"), cases(unhurt=False))
def test_hurt_it_is_no_worse_than_no_guard(robot, scenario):
    pairs = [tuple(both(robot, scenario))]
    if robot == "humanoid" and pairs[0][0]["falls"]:  # how a body lands is partly chance
        pairs += [tuple(both(robot, scenario, repeat)) for repeat in range(1, 8)]
    assert all(default["falls"] <= none["falls"] for none, default in pairs)
    # The floor's peak on a falling torso varies twofold with where in a period it lands.
    for figure, most in (("overload", 1.1), ("peak_force", 1.1 if len(pairs) == 1 else 1.25)):
        none, default = (sum(t[figure] for t in trials) for trials in zip(*pairs, strict=True))
        assert default <= most * none


@pytest.mark.parametrize("engine", ["pybullet", "mujoco"])
@pytest.mark.parametrize("scenario", ["pressing", "block", "trap"])
def test_it_limits_what_presses_and_nothing_else(engine, scenario):
    subject = SO101 if engine == "mujoco" else Subject("so101", engine)
    none, limit, default = (
        subject.trial(scenario, method, Limit("effort", 0.55))
        for method in ("none", "limit", "default")
    )
    assert default["overload"] < min(none["overload"] / 20, limit["overload"] / 2)
    assert default["tracking_error"] < 1.2 * none["tracking_error"] + 0.002
    assert default.get("ripple", 0) < 0.2


@pytest.mark.parametrize(
    ("way", "strength"), [((-1, 0, 0), 0.22), ((-0.5, -0.866, 0), 0.26), ((0.5, 0.866, 0), 0.3)]
)
def test_a_pull_that_the_bare_robot_just_withstands_does_not_topple_it(way, strength):
    assert [result["falls"] for result in both("humanoid", pull(way, strength))] == [0, 0]


def test_after_a_block_it_catches_up_gently():
    none, default = both("so101", "block")
    assert default["peak_speed"] < 1.6 < 4 < none["peak_speed"]
    assert default["final_error"] < 0.05


def test_a_second_blow_in_the_same_place_is_soft():
    assert SO101.trial("striking", "default")["second_blow"] < 1 / 3


def test_only_the_way_to_a_place_is_slowed_and_a_clear_place_is_forgotten():
    start = np.array([0.0, -0.2, 0.1, 0.7, 0.0, 0.5])
    with guarded(SO101, start) as (stage, robot, run):

        def sweep(pan):
            def script():
                for _ in stage.ramp_to(np.array([pan, *start[1:]]), 1.5):
                    robot.command(stage.goal)
                    yield

            lag = run(script())["tracking_error"]
            run(2.0)
            return lag

        at = stage.kinematics.tip(np.array([0.9, *start[1:]]), SO101.anatomy.arms[0])
        ball = stage.robot.simulator.add_ball((at + np.array([0, 0, 0.02])).tolist(), 0.09)
        free = sweep(-0.9)
        sweep(0.9)
        assert len(robot.guard.adjuster.places) == 1
        sweep(0.0)
        assert sweep(-0.9) == pytest.approx(free, rel=0.1)
        stage.robot.simulator.move_ball(ball, (0, 0, 9))
        assert sweep(1.2) > 1.5 * free
        assert not robot.guard.adjuster.places


@pytest.mark.parametrize("joint", range(4))
def test_a_drifting_sensor_moves_a_joint_only_a_little_and_is_named(joint):
    with SO101.stage() as stage:
        robot = GuardedRobot(Bare(stage), Guard(SO101.anatomy, SO101.calibration))
        robot.enable()
        stage.sensor_offset[joint] = 0.33 * 3.24
        travel = max(np.abs(robot.read().position).max() for _ in wait(4))
    assert travel < 0.5
    assert "a sensor that has drifted" in robot.guard.decision.reason


def test_giving_way_keeps_clear_of_the_body():
    anatomy = HUMANOID.anatomy
    start = pose(anatomy, l_shoulder_roll=0.1, l_elbow_pitch=-1.5, l_elbow_yaw=-0.3)
    clearance = Clearance(anatomy, start)
    with guarded(HUMANOID, start) as (stage, robot, _):
        for _ in stage.hand.shove(anatomy.arms[0], (-0.3, -0.95, 0), 1.0, 0.4):
            robot.read()
            assert clearance.room(stage.robot.goal) > -0.006


def holding_power(stage):
    return float((stage.robot.servos.state["current"] ** 2).sum())


@pytest.mark.parametrize("why", ["hot", "asked"])
def test_resting_is_slow_clear_and_cheap(why):
    with guarded(SO101, arm.POSES["stretched"], temperature=61 if why == "hot" else 25) as (
        stage,
        robot,
        run,
    ):
        run(0.5)
        before = holding_power(stage)
        if why == "asked":
            robot.guard.sensor.rest()
        truth = run(10)
        assert holding_power(stage) < before / 4
        assert truth["peak_speed"] < 0.5
        assert truth["peak_force"] == 0
        assert robot.guard.sensor.detail.startswith("resting, at")


def test_releasing_lets_it_down_before_the_torque_goes():
    with guarded(SO101, arm.POSES["stretched"]) as (stage, robot, run):
        robot.interlock.release()
        truth = run(8)
        assert not stage.robot.servos.state["powered"].any()
        assert robot.interlock.reason == "let down, and torque is off"
    assert truth["peak_speed"] < 1.0
    assert 0 < truth["peak_force"] < 10


def test_a_standing_robot_is_never_released():
    with (
        guarded(HUMANOID, HUMANOID.anatomy.rest) as (_, robot, _),
        pytest.raises(ColbagError, match="fall"),
    ):
        robot.release()


@pytest.mark.parametrize(("celsius", "sinks"), [(25, False), (58.6, True)])
def test_the_safe_state_holds_what_it_can_and_lets_down_what_it_cannot(celsius, sinks):
    with guarded(SO101, arm.POSES["stretched"], temperature=celsius) as (stage, robot, run):
        robot.hold()
        before = stage.robot.true_position
        assert run(8)["peak_speed"] < 1.0
        assert (np.abs(stage.robot.true_position - before).max() > 0.02) == sinks
        assert stage.robot.servos.state["powered"].any() != sinks


@pytest.mark.parametrize(("start", "sinks"), [("zero", False), ("stretched", True)])
def test_an_exit_does_the_same(start, sinks, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with SO101.stage() as stage:
        stage.robot.reset(arm.POSES[start])
        stage.robot.simulated = False
        robot = GuardedRobot(stage.robot, Guard(SO101.anatomy, SO101.calibration))
        robot.enable()
        robot.read()
        robot.close()
        assert stage.robot.servos.state["powered"].any() != sinks


def test_stopping_and_enabling_again_does_not_let_it_sink():
    with guarded(SO101, arm.POSES["stretched"]) as (stage, robot, run):
        before = stage.robot.true_position
        for _ in range(5):
            robot.hold()
            robot.enable()
            run(0.3)
        assert stage.robot.true_position == pytest.approx(before, abs=0.005)


def test_a_grip_is_steady_and_bearable():
    result = SO101.trial("gripping", "default")
    assert not result["falls"]
    assert result["overload"] < 0.05


@pytest.mark.parametrize("times", [[0.0], [-0.3, 0.0], [0.0, 2.0]])
def test_a_distant_first_point_is_approached_gently(times):
    with guarded(SO101, SO101.anatomy.rest) as (stage, robot, run):
        robot.guard.adjuster.follow(Path(NAMES, NAMES[:1], times, [[1.5]] * len(times)))
        assert run(2.5)["peak_speed"] < 1.4
        assert stage.robot.true_position[0] == pytest.approx(1.5, abs=0.02)


def test_a_trajectory_that_ended_long_ago_is_refused():
    with pytest.raises(ColbagError, match=r"ended 19\.0 s ago"):
        Path(NAMES, NAMES[:1], [-19.0], [[1.0]])


def test_of_two_controllers_that_disagree_one_is_followed_and_the_clash_named():
    with guarded(SO101, SO101.anatomy.rest) as (_, robot, _):
        robot.read()
        inbox = Inbox(robot.guard.adjuster, "default")
        inbox.set_mode("active")
        for step in range(30):
            inbox.add_feeling(robot.guard.sensor.feel(robot.interlock.sample()))
            inbox.decide()
            inbox.follow(Path(NAMES, NAMES[:1], [0.05], [[0.01 * step]]), senders=2)
            with pytest.raises(ColbagError, match="two controllers disagree about shoulder_pan"):
                inbox.follow(Path(NAMES, NAMES[:1], [0.05], [[-0.8]]), senders=2)


def test_rows_pool_false_pains_by_time_and_count_falls():
    cell = {"robot": "so101", "engine": "mujoco", "scenario": "s", "method": "default"}
    trials = [
        {**cell, "seed": 0, "false_pains": 3, "calm_minutes": 0.5, "falls": 1, "overload": 2.0},
        {**cell, "seed": 1, "false_pains": 0, "calm_minutes": 1.5, "falls": 1, "overload": 4.0},
    ]
    [row] = summarise(trials)
    assert (row["false_pain_per_min"], row["falls"], row["overload"]) == (1.5, 2, 3.0)
