"""The simulated hand, a lesson at a person's pace, and the simulation's pause."""

import numpy as np
from rclpy.parameter import Parameter
from std_msgs.msg import String

from colbag import storage
from colbag.robots.sim.reports import HandState, LessonState
from colbag.ros.humanoid.wire import HandTarget
from colbag.ros.node import RELIABLE


def test_the_hand_says_what_it_does_and_can_be_switched(graph):
    running = graph()
    hand, robot = running.listen("hand/state", HandState), running.nodes["robot"]
    running.until(lambda: hand)
    assert hand[-1].doing == "resting"
    assert robot.set_parameters([Parameter("hand", value=True)])[0].successful
    running.until(lambda: any(hand[-1].force))
    assert (hand[-1].link[1:], hand[-1].by_user) == ("_gripper", False)
    robot.set_parameters([Parameter("hand", value=False)])
    running.until(lambda: hand[-1].doing == "resting")
    running.call("robot/push")
    running.until(lambda: any(state.by_user and state.doing == "shoving" for state in hand))


def test_a_pause_refuses_a_shove_and_outlasts_a_reset(graph):
    running = graph()
    running.call("robot/pause")
    assert "paused" in running.call("robot/push").message
    running.until(lambda: running.states[-1].mode == "paused")
    running.states.clear()
    running.call("robot/reset")
    running.until(lambda: running.states and running.states[-1].mode == "paused")
    assert "active" not in [state.mode for state in running.states]
    running.call("robot/resume")
    running.ready()
    running.after(50)
    assert "pain" not in running.sources()


def test_a_persons_trial_waits_for_them_and_lasts_while_they_hold(graph, humanoid):
    running = graph(task="teach", speed=0.0)
    lesson = running.listen("task/lesson", LessonState, latched=True)
    running.until(lambda: lesson)
    running.after(750)  # longer than a trial alone
    assert [state.outcome for state in lesson] == ["waiting"]

    arm = humanoid.arms[0]
    hold = HandTarget(arm.link, (0, 0, 0), (arm.tip + np.array([0, 0.03, 0])).tolist())
    pulls = running.node.create_publisher(String, "hand/target", RELIABLE)
    for _ in range(150):
        pulls.publish(String(data=storage.encode(hold).decode()))
        running.after(5)
    assert (lesson[-1].trial, lesson[-1].outcome) == (1, "running")
    assert not running.call("task/try_alone").success

    running.until(lambda: lesson[-1].trial == 2)
    assert running.call("task/try_alone").success
    running.until(lambda: len(lesson[-1].results) == 2)
    assert [result.guided for result in lesson[-1].results] == [True, False]
