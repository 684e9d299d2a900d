"""A robot view without ROS, which the caller tells what the nodes would."""

import json

import numpy as np

from colbag.logs.black_box import frames
from colbag.logs.black_box.writer import Writer
from colbag.pain import feeling as f
from colbag.robots.shapes import mounting_surface
from colbag.web.robot.view import Robot, RobotView


def ready_view(server, anatomy, send=print, *, simulated=True, task="learner", title=""):
    view, joints = RobotView(server, send), list(anatomy.joints.names)
    view.show(Robot(title, "", simulated, task, joints), anatomy, mounting_surface(anatomy))
    view.monitor.hear_mode("active", "")
    view.monitor.hear_sensor("ready", "")
    return view


def feel(view, position, flag=0, time=0.0):
    """Every joint bears ``flag``."""
    strain, flags = np.full(len(position), 0.5 * bool(flag)), np.full(len(position), flag)
    view.monitor.hear_robot()
    view.monitor.hear_feeling(f.Feeling(time, "ready", position, strain, flags, flag, {}))


def record_blows(folder, joints, count, apart=6.0):
    """Fill a black box. Each blow hurts the last joint for one sample, at 3 times its limit."""
    period = round(apart * 100)
    samples = np.zeros(count * period, frames.sample_type(len(joints)))
    samples["time"] = np.arange(len(samples)) / 100
    samples["date"] = 1.8e9 + samples["time"]
    samples["strain"][period // 2 :: period, -1] = -3.0
    samples["flags"][period // 2 :: period, -1] = f.PAIN
    writer = Writer(frames.Start(str(folder), tuple(joints), 2**28))
    for sample in samples:
        writer.take(sample.tobytes())
    writer.close()


def answer_to(view, page, **question):
    page.send(json.dumps(question))
    for _ in range(2000):
        view.update()
        try:
            return json.loads(page.recv(0.02))
        except TimeoutError:
            continue
    raise AssertionError("no answer")
