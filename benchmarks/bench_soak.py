"""Eight simulated hours of work under ``GuardedRobot``: does anything drift, fall or overheat?"""

import time
from itertools import islice

import numpy as np
import psutil
from harness import at_most, reported

from colbag.experiments.trials import legs
from colbag.experiments.trials.methods import control
from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import is_goal_due
from colbag.experiments.trials.teleoperation import teleoperate
from colbag.robots.simulated import PERIOD

HOURS = 8
WORK = {"so101": teleoperate, "humanoid": legs.stroll}


def hour(stage, robot, script):
    """Return the guard's time as a share of the simulator's, which a busy host slows alike."""
    simulating, reading, pains, hurt, hottest = 0.0, 0.0, 0, False, 0.0
    read = stage.robot.read

    def timed_read():
        nonlocal simulating
        start = time.thread_time()
        sample = read()
        simulating += time.thread_time() - start
        return sample

    stage.robot.read = timed_read
    for period, _ in enumerate(islice(script, round(3600 / PERIOD))):
        if is_goal_due(period):
            robot.command(stage.goal)
        start = time.thread_time()
        sample = robot.read()
        reading += time.thread_time() - start
        pains, hurt = pains + (robot.feeling.pain and not hurt), robot.feeling.pain
        hottest = max(hottest, sample.temperature.max()) if period % 100 == 0 else hottest
    stage.robot.read = read
    return reading / simulating - 1, psutil.Process().memory_info().rss / 1e6, pains, hottest


def soak(name):
    subject = Subject(name, "mujoco")
    with subject.stage() as stage:
        robot = control("default", stage, subject.calibration, None)
        robot.enable()
        script = WORK[name](stage, seconds=HOURS * 3600.0)
        cost, megabytes, pains, hottest = np.transpose(
            [hour(stage, robot, script) for _ in range(HOURS)]
        )
        stopped = bool(robot.fault) or stage.robot.fallen
    name = f"soak, {HOURS} h of {name}"
    yield at_most(f"{name}: falls and stops", stopped, 0)
    yield at_most(f"{name}: pains", pains.sum(), 1)
    yield at_most(f"{name}: hottest servo, °C", hottest.max(), 60)
    yield at_most(f"{name}: the guard's time, last hour / first", cost[-1] / cost[0], 1.1)
    yield at_most(f"{name}: MB gained after the first hour", megabytes[-1] - megabytes[0], 10)
    if "distance" in stage.extras:
        yield reported(f"{name}: metres walked", stage.extras["distance"])


def long(_):
    for name in WORK:
        yield from soak(name)
