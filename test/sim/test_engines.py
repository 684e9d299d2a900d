"""What every physics engine promises, each fact against a calculation of its own."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from support.robots import ARM, pendulum

from colbag.errors import ColbagError
from colbag.experiments.humanoid import pose
from colbag.robots.anatomy import find_anatomy
from colbag.robots.kinematics import Kinematics
from colbag.robots.model import GRAVITY, load_model, parse_model
from colbag.robots.sim import simulator as sim
from colbag.robots.sim.hand import wait
from colbag.robots.sim.servo_specs import STS3215
from colbag.robots.simulated import PERIOD, SimulatedRobot

SO101 = find_anatomy(load_model("so101"))


@pytest.fixture(params=sim.ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def start(engine):
    with ExitStack() as stack:

        def enabled(anatomy, **options):
            robot = stack.enter_context(closing(SimulatedRobot(anatomy, engine=engine, **options)))
            robot.enable()
            return robot

        yield enabled


def run(robot, goal, seconds):
    robot.command(np.array(goal, float))
    return [robot.read() for _ in wait(seconds)]


def test_a_torque_accelerates_the_link_and_the_armature(engine):
    model = pendulum(0.5, 0.2, axis="0 0 1").model
    scales = dict.fromkeys(model.links, 1.0)
    world = sim.World(model, False, None, (0, 0, -GRAVITY), np.array([0.03]), scales)
    with closing(sim.open_simulator(engine, world)) as simulator:
        for _ in range(100):
            simulator.step(np.array([0.06]))
        assert simulator.joint_state()[1] == pytest.approx(0.06 / 0.03 * 0.5, rel=0.01)


def test_the_humanoid_stands_on_its_weight_and_a_hard_push_topples_it(start, humanoid):
    robot = start(humanoid)
    robot.true_contacts = []
    run(robot, humanoid.rest, 2)
    assert np.abs(robot.root_pose()[0]).max() < 0.005
    contacts = robot.true_contacts[-1]
    assert np.sum([c.force for c in contacts], 0) == pytest.approx([0, 0, 3.7 * GRAVITY], abs=0.3)
    assert {c.link for c in contacts} == {robot.link_index[f"{side}_ankle"] for side in "lr"}
    for _ in wait(1.5):
        robot.push(robot.link_index["head"], (15, 0, 0), (0, 0, 0.2))
        robot.read()
    assert robot.fallen
    robot.reset()
    assert not robot.fallen


def test_a_pose_is_taken_with_the_feet_left_on_the_floor(start, humanoid):
    robot = start(humanoid)
    angles = {"hip_pitch": -0.4, "knee_pitch": 0.8, "ankle_pitch": -0.4}
    squat = pose(humanoid, **{f"{s}_{name}": a for s in "lr" for name, a in angles.items()})
    robot.reset(squat, settle=0.0)
    assert robot.simulator.link_pose(robot.link_index["r_sole"])[0][2] == pytest.approx(-0.23)
    assert robot.root_pose()[0][2] < -0.01


def test_links_are_where_the_kinematics_say(start):
    robot, arm = start(SO101), SO101.arms[0]
    run(robot, [0.5, -0.4, 0.3, 0.6, 1.0, 0.2], 1)
    where = robot.simulator.link_pose(robot.link_index[arm.link])[0]
    assert where == pytest.approx(Kinematics(SO101).tip(robot.true_position, arm), abs=1e-5)


@pytest.mark.parametrize("load", ["push", "mass"])
def test_gearboxes_carry_a_load_at_the_hand(start, load):
    robot, arm = start(SO101), SO101.arms[0]
    hand, before = robot.link_index[arm.link], robot.true_torque
    if load == "mass":
        robot.simulator.set_mass(hand, 2 / GRAVITY)
    for _ in wait(1.5):
        if load == "push":
            robot.push(hand, (0, 0, -2), robot.simulator.link_pose(hand)[0])
        robot.read()
    lever = Kinematics(SO101).point(robot.true_position, arm.link, arm.tip)[1][:, 2]
    assert robot.true_torque - before == pytest.approx(2 * lever, abs=0.05)


@pytest.mark.parametrize("obstacle", ["table", "ball"])
def test_an_arm_is_stopped_by_what_it_presses_on(start, obstacle):
    robot, arm = start(SO101), SO101.arms[0]
    ball = robot.simulator.add_ball((0.37, 0, 0.06), 0.06) if obstacle == "ball" else None
    robot.true_contacts = []
    run(robot, [0, 0.8 if obstacle == "table" else 0.45, 0, 0, 0, 0], 1.5)
    assert robot.simulator.link_pose(robot.link_index[arm.link])[0][2] > -0.005
    contacts = robot.true_contacts[-1]
    assert {contact.obstacle for contact in contacts} == {ball}
    assert 2 < sum(contact.force[2] for contact in contacts) < 20


def test_an_arm_on_a_wall_is_pulled_sideways(start):
    robot = start(SO101, gravity=(0, -GRAVITY, 0))
    run(robot, SO101.rest, 1)
    moment = sum(k.mass * (k.centre[0] - 0.0388) for k in list(SO101.model.links.values())[1:])
    assert robot.true_torque[:2] == pytest.approx([-GRAVITY * moment, 0], abs=0.04)


def test_a_mimic_joint_follows_its_leader(start):
    robot = start(find_anatomy(parse_model(ARM)))
    run(robot, [4.0, 0, 0, 0.01], 3)
    position = robot.simulator.joint_state()[0]
    assert position[0] == pytest.approx(4.0, abs=0.02)
    assert position[3:] == pytest.approx([0.01, -0.01], abs=5e-4)


def test_the_imu_feels_gravity_and_a_turning_waist(start, humanoid):
    robot, rates = start(humanoid), []
    assert robot.read().imu.force == pytest.approx([0, 0, 9.81], abs=0.15)
    for step in range(100):
        [reading] = run(robot, pose(humanoid, waist_yaw=0.5 * step * PERIOD), PERIOD)
        rates.append(reading.imu.turning)
    assert np.mean(rates[50:], axis=0) == pytest.approx([0, 0, 0.5], abs=0.05)


def test_a_seed_repeats_a_run(start):
    def efforts(seed):
        robot = start(SO101, seed=seed, mass_error=0.1)
        return np.array([reading.effort for reading in run(robot, [0.4] * 6, 0.5)])

    assert (efforts(3) == efforts(3)).all()
    assert (efforts(3) != efforts(4)).any()


def test_a_mass_error_reaches_the_links(start):
    heavy = [start(pendulum(0.2, 0.2), seed=seed, mass_error=0.1) for seed in range(6)]
    for robot in heavy:
        robot.reset(np.array([np.pi / 2]), settle=2.0)
    shares = sorted(robot.true_torque[0] / (0.2 * GRAVITY * 0.2) for robot in heavy)
    assert [shares[0], shares[-1]] == pytest.approx([0.9, 1.1], abs=0.03)


def test_both_engines_agree_on_a_quick_move():
    def path(engine):
        servos = [replace(STS3215, volts=5.0, p_gain=16)] * 6
        with closing(SimulatedRobot(SO101, 1, 0.1, engine=engine, servos=servos)) as robot:
            robot.enable()
            return [r.position for r in run(robot, [1, -0.8, 0.5, 1, -2, 1], 1)]

    assert np.abs(np.subtract(*map(path, sim.ENGINES))).max() < 0.01


def test_an_unknown_engine_is_named():
    with pytest.raises(ColbagError, match="no simulator `gazebo`; there are pybullet, mujoco"):
        SimulatedRobot(SO101, engine="gazebo")
