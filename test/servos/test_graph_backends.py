"""The whole graph on each back end: it calibrates, feels a shove, yields, and stops on faults.

The graphs run in real time, so they are started, and calibrate, side by side.
"""

import signal
from contextlib import ExitStack

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from servos.bench_top import PATIENT, BenchTop
from servos.rig import ARM, ARM_URDF, ELBOW, MAKERS, SHOULDER, wiring
from support.programs import PATIENCE

BACKENDS = (*MAKERS, "trajectory", "forward")
FORWARD = {
    "controller_topic": "controller/commands",
    "controller_joints": ["elbow", "roll", "shoulder"],
}


@pytest.fixture(scope="module")
def tops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    with ExitStack() as stack:
        tops = {}
        for name in BACKENDS:
            parameters = {"task": "external", **PATIENT, **(FORWARD if name == "forward" else {})}
            servos = wiring(name) if name in MAKERS else None
            tops[name] = stack.enter_context(BenchTop(folder, name, ARM_URDF, servos, **parameters))
        for top in tops.values():
            top.start_graph()
        for top in tops.values():
            top.wait(lambda top=top: top.status == "calibrating", "first sample", PATIENCE)
        for top in tops.values():
            top.send([0.1], [[-1, 0, 0]])
            top.early = top.call("pain/calibrate").success, top.travel(0.2)
            top.early_torque = any(top.truth().get("effort_limit", ()))
            top.enable()
            top.unconfirmed = top.travel(0.2)
            assert top.call("pain/calibrate").success
        for top in tops.values():
            finish_calibration(top)
        yield tops


def finish_calibration(top):
    """A busy computer stops the robot, as it should. Do what a user would, once."""

    def over():
        return top.status != "calibrating" or top.mode == "safe"

    top.wait(over, "calibration", PATIENCE)
    top.probe.spin(0.3)
    if top.status != "ready":
        top.call("pain/calibrate")
        top.enable()
        assert top.call("pain/calibrate").success
        top.wait(over, "calibration", PATIENCE)
    assert top.status == "ready", top.log("graph")


@pytest.fixture
def top(tops, request):
    top = tops[request.param]
    top.tell("mend")
    top.enable()
    top.wait(lambda: top.status == "ready", "ready sensor")
    return top


def on(*backends):
    return pytest.mark.parametrize("top", backends, indirect=True)


@on(*BACKENDS)
def test_nothing_moved_until_it_was_enabled_and_calibration_confirmed(top):
    calibrating, travel = top.early
    assert not calibrating
    assert not top.early_torque
    assert max(travel, top.unconfirmed) < 0.02


@on(*BACKENDS)
def test_it_moves_without_pain_then_feels_a_shove_and_yields(top):
    top.probe.spin(0.3)
    top.pains.clear()
    steps = np.arange(1, 21)
    top.send(0.075 * steps, np.outer((1 - np.cos(steps * np.pi / 20)) / 2, [0.2, 0.3, -0.4]))
    top.wait(lambda: abs(top.position[ELBOW] + 0.4) < 0.04, "end of the trajectory")
    top.wait(lambda: top.travel(0.2) < 0.01, "rest")
    assert top.pains
    assert not any(top.pains)
    before = top.position
    top.tell("shove elbow forward")
    top.wait(lambda: any(top.pains), "pain", 20)
    top.wait(lambda: not top.pains[-1] and top.travel() < 0.01, "relief")
    assert (top.position - before)[[SHOULDER, ELBOW]].sum() < -0.15  # forward, and it stays there
    assert top.mode == "active"
    assert "refused" not in top.log("hardware")


def assert_stays_stopped(top):
    top.wait(lambda: top.mode == "safe", "safe state")
    top.tell("mend")
    top.wait(lambda: top.status == "ready", "recovery")
    top.wait(lambda: top.travel(0.1) < 0.01, "rest")  # it may first return to the last known pose
    top.send([0.2], [[1, 1, -1]])
    assert top.travel(0.3) < 0.05
    assert top.mode == "safe"


@on(*MAKERS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("silence roll", "roll: no answer"),
        ("garble roll 1", "roll: bad checksums"),
        ("heat roll 45", "roll: overheated"),
        ("error roll 5", "roll: hardware error: overload"),
        ("unplug", "port"),
    ],
)
def test_a_servo_fault_in_mid_motion_stops_the_robot_until_it_is_enabled(top, fault, cause):
    top.wave("shoulder")
    top.tell(fault)
    top.diagnosed(cause)
    top.tell("plug")
    assert_stays_stopped(top)
    assert top.truth()["effort_limit"][SHOULDER] == 0.5


@on("trajectory")
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("silent", "silent"),
        ("nan", "effort"),
        ("empty", "effort"),
        ("zero", "frozen"),
    ],
)
def test_bad_joint_states_stop_the_controller(top, fault, cause):
    """An effort that is always zero is gz_ros2_control#607."""
    top.wave("shoulder")
    top.tell(fault)
    top.diagnosed(cause)
    assert_stays_stopped(top)


@on("feetech", "forward")
def test_the_emergency_stop_is_latched(top):
    top.wave("shoulder")
    assert top.call("robot/emergency_stop").success
    top.diagnosed("emergency stop")
    assert "latched" in top.call("robot/enable").message
    assert top.call("robot/release_emergency_stop").success
    assert_stays_stopped(top)


@on("forward")
def test_joint_states_in_ticks_cannot_be_enabled(top):
    """dynamixel_hardware_interface#62."""
    top.call("robot/disable")
    top.tell("ticks")
    heard = top.probe.listen("joint_states", JointState)
    top.wait(lambda: sum(min(message.position) > 100 for message in heard) > 20, "ticks")
    assert "outside its limits" in top.call("robot/enable").message
    top.tell("mend")
    top.wave("shoulder")


@on("dynamixel")
def test_a_simulation_beside_the_enabled_robot_stops_it_and_never_drives_it(top):
    top.wave("shoulder")
    simulation = top.programs.colbag(
        "humanoid", "--no-view", "--namespace", top.name, "--urdf", ARM_URDF
    )
    top.wait(lambda: "safe state: a second" in top.log("graph"), "stop", PATIENCE)
    top.diagnosed("a second")
    goals = top.truth()["goal"]
    top.probe.spin(1.0)
    assert (top.truth()["goal"] == goals).all()
    assert top.truth()["effort_limit"][SHOULDER] == 0.5
    simulation.stop(signal.SIGKILL)


@on("forward")
def test_a_wrong_order_of_joints_is_refused(top):
    assert top.running["graph"].stop() == 0
    top.parameters |= {"controller_joints": list(ARM.joints.names), "enable": True}
    assert top.start_graph().process.wait(PATIENCE) == 1
    assert "the controller's: [elbow, roll, shoulder]" in top.log("graph")
