"""The bridge against the stand-in, whose rules are those of ros2_controllers' source."""

from contextlib import contextmanager

import numpy as np
import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from sensor_msgs.msg import JointState
from servos.controller_process import Stack
from servos.rig import ARM, ARM_URDF, ELBOW, SHOULDER
from trajectory_msgs.msg import JointTrajectory

from colbag.errors import ColbagError
from colbag.robots.servos.efforts import Efforts
from colbag.robots.servos.makers import MODELS
from colbag.ros.humanoid import controller_watch
from colbag.ros.humanoid.graph import nodes
from colbag.ros.node import LATCHED
from colbag.ros.process import ros_process

POSE = np.array([-1.2, 0.3, -0.3])
TOPIC = "controller/joint_trajectory"


class Bench:
    def __init__(self, process, stack, bridge):
        self.process, self.stack, self.bridge = process, stack, bridge

    def until(self, condition):
        self.process.spin(20, until=condition)
        assert condition(), self.fault

    @property
    def fault(self):
        return self.bridge.read().faults.get("shoulder", "")

    def stream(self, goal):
        """Answer each sample with a command, as the adjuster does."""
        self.bridge.enable()
        node = self.stack.node
        node.create_subscription(JointState, "joint_states", lambda _: self.bridge.command(goal), 1)

    def settle(self):
        start = self.stack.robot.time
        self.until(lambda: self.stack.robot.time > start + 0.8)


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(controller_watch, "_WAIT_FOR_STATE", 0.0)

    @contextmanager
    def started(distro="jazzy", state="mend", urdf=ARM_URDF, **parameters):
        parameters |= {"backend": "ros2_control", "controller_topic": TOPIC, "timeout": 2.0}
        with ros_process() as process:
            stack = Stack("/", ARM, distro)
            stack.state = state
            process.executor.add_node(stack.node)
            node = process.start(nodes("", None, False, {"urdf": str(urdf), **parameters})[0])
            bench = Bench(process, stack, node.backend.robot)
            bench.until(lambda: not bench.fault or "effort" in bench.fault)
            yield bench
        stack.node.destroy_node()

    return started


@pytest.mark.parametrize("distro", ["humble", "jazzy"])
def test_a_stream_of_commands_reaches_the_hardware_undiminished(bench, distro):
    """joint_trajectory_controller.cpp: each trajectory starts from the measured position."""
    with bench(distro) as b:
        b.stream(POSE)
        b.settle()
        assert b.stack.robot.servos.state["goal"] == pytest.approx(POSE)
        assert b.stack.robot.true_position == pytest.approx(POSE, abs=0.05)


@pytest.mark.parametrize(("distro", "cause"), [("jazzy", "is inactive"), ("humble", "ignores")])
def test_an_inactive_controller_is_a_fault(bench, distro, cause):
    """``topic_callback`` drops messages then. Only later managers say so in their diagnostics."""
    with bench(distro) as b:
        b.stack.state = "inactive"
        b.stream(POSE)
        b.until(lambda: cause in b.fault)


def test_positions_that_turn_into_ticks_are_never_sent_back_as_the_pose_to_hold(bench):
    with bench() as b:
        b.stream(POSE)
        b.settle()
        b.stack.state = "ticks"
        b.until(lambda: "outside its limits" in b.fault)
        b.bridge.hold()
        b.settle()
        assert b.stack.robot.true_position == pytest.approx(POSE, abs=0.1)


def test_whoever_goes_round_colbag_is_noticed(bench):
    with bench() as b:
        b.stream(POSE)
        stranger = b.stack.node.create_publisher(JointTrajectory, TOPIC, 1)
        b.until(lambda: stranger.publish(JointTrajectory()) or "someone else" in b.fault)
        b.until(lambda: not b.fault)
        topic = "controller/follow_joint_trajectory/_action/status"
        goals = b.stack.node.create_publisher(GoalStatusArray, topic, LATCHED)
        goals.publish(GoalStatusArray(status_list=[GoalStatus(status=GoalStatus.STATUS_EXECUTING)]))
        b.until(lambda: "on its action" in b.fault)


def test_raw_counts_are_refused_as_newton_metres_and_converted_when_declared(bench):
    """dynamixel_hardware_interface's xm430_w350.model: Present Current is raw."""
    with bench(state="raw") as b:
        b.stack.poses = [POSE]
        b.until(lambda: b.bridge.read().effort.any())
        with pytest.raises(ColbagError, match="set `effort_unit`"):
            b.bridge.enable()
    with bench(state="raw", effort_unit="raw", servo_models=["XM430-W350"]) as b:
        heard = []
        b.stack.node.create_subscription(JointState, "robot/joint_states", heard.append, 1)
        b.stream(POSE)
        b.settle()
        torque = b.stack.robot.servos.readings()[2]
        assert heard[-1].effort == pytest.approx(torque, abs=0.03)
        assert torque[SHOULDER] < -0.1


def test_no_effort_and_a_placeholder_limit_are_named_with_their_cure(bench, tmp_path):
    """feetech_ros2_driver.cpp exports no effort, and ROBOTIS's URDFs say effort="1000"."""
    urdf = tmp_path / "arm.urdf"
    urdf.write_text(ARM_URDF.read_text().replace('effort="1.5"', 'effort="1000"'))
    with bench(state="empty", urdf=urdf) as b:
        assert "effort_unit: none" in b.fault
        with pytest.raises(ColbagError, match="or set `servo_models`"):
            b.bridge.enable()


@pytest.mark.parametrize(
    ("unit", "model", "reported", "speed", "lag", "torque"),
    [
        ("amperes", "XM430-W350", 1.15, 2.0, 0, 4.1 / 2),
        ("percent", "XL430-W250", -50, 0, 0, -1.5 / 2),
        ("raw", "XL430-W250", 1000, 61 * np.pi / 30, 0, 0),
        ("raw", "XL330-M288", -1000 * 0.2 * 0.5 * 5 / 3.4, -0.3 * 5 / 0.386, 0, -0.2 * 0.5676),
        ("none", "STS3215", np.nan, 0, 0.05, 0.05 * 0.166 * 32 * 1.21 * 7.4 / 2.68),
    ],
)
def test_efforts_in_other_units(unit, model, reported, speed, lag, torque):
    """The e-Manual's ratings, and Rhoban/bam's motors."""
    efforts = Efforts(unit, [MODELS[model]] * 3, 0.0, 0)
    got = efforts.torque(*np.outer([reported, speed, lag], np.ones(3)))
    assert got[ELBOW] == pytest.approx(torque, abs=1e-3)
