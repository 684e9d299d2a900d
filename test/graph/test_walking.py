"""``task:=walk``, and a fall, on the real nodes."""

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist

from colbag.autonomy.messages import FALLEN
from colbag.ros.humanoid.wire import Stance
from colbag.ros.node import RELIABLE


def walking(graph, **arguments):
    running = graph(task="walk", simulator="pybullet", **arguments)
    sender = running.node.create_publisher(Twist, "cmd_vel", RELIABLE)
    running.until(sender.get_subscription_count)

    def drive(forward, samples, turn=0.0):
        wish = Twist()
        wish.linear.x, wish.angular.z = forward, turn
        for _ in range(samples // 10):
            sender.publish(wish)
            running.after(10)

    return running, drive, running.nodes["robot"].backend._robot


def test_it_follows_cmd_vel_without_pain_and_stops_when_that_falls_silent(graph):
    running, drive, _ = walking(graph)
    poses = running.listen("robot/pose", PoseStamped)
    stances = running.listen("pain/stance", Stance, latched=True)
    running.pains.clear()
    drive(0.1, 300)
    assert poses[-1].pose.position.x > 0.1
    assert {("stepping", "l_sole"), ("stepping", "r_sole")} <= {
        (stance.posture, *stance.carrying) for stance in stances
    }
    running.until(lambda: stances[-1].posture == "standing")
    running.after(150)
    assert np.abs(running.position).max() < 0.1
    assert not any(pain.data for pain in running.pains)


def test_after_a_kick_it_stands_until_cmd_vel_turns_round(graph):
    running, drive, robot = walking(graph, cmd_vel_timeout=10.0)  # a busy host must not stop it
    robot.simulator.add_ball((0.27, 0.04, -0.207), 0.035)
    while "stumble" not in running.sources():
        assert robot.time < 15
        drive(0.1, 10)
    drive(0.1, 600)
    assert not robot.fallen
    assert np.abs(running.position).max() < 0.15
    running.samples.clear()
    drive(-0.1, 100)
    assert max(np.abs(sample.position).max() for sample in running.samples) > 0.2


def test_a_fall_is_announced_and_it_lies_still_until_it_is_stood_up(graph):
    running = graph(task="external")
    robot = running.nodes["robot"].backend._robot
    stances = running.listen("pain/stance", Stance, latched=True)
    running.until(lambda: stances)
    running.pains.clear()
    robot.push(robot.link_index["torso"], (-250, 0, 0), (0, 0, 0.1))
    running.until(lambda: running.states[-1].detail == FALLEN)
    assert "fall" in running.sources()
    assert any(pain.data for pain in running.pains)
    running.until(lambda: (stances[-1].posture, running.states[-1].mode) == ("standing", "active"))
    postures = [stance.posture for stance in stances]
    assert postures[postures.index("falling") + 1] == "lying"
    assert not robot.fallen
