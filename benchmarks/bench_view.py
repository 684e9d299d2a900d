"""The robot view: its first start, its features, and what it adds to the reflex's latency."""

import math
import select
import socket
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import view_features
import view_start
from geometry_msgs.msg import PoseStamped
from harness import at_most, reported
from reflex_latency import Pusher, separate_processes, store_calibration
from scipy.stats import bootstrap

from colbag.ros.humanoid.graph import nodes
from colbag.ros.node import RELIABLE
from colbag.ros.process import ros_process

_SETTLING = 20  # samples left out after each change
_PATIENCE = 120  # s


class Restless(Pusher):
    """Also turns its head and reports its pose, so that the view has something to draw."""

    def __init__(self):
        super().__init__()
        poses, pose = self.create_publisher(PoseStamped, "robot/pose", RELIABLE), PoseStamped()
        head = self._message.name.index("head_yaw")

        def move():
            self._message.position[head] = 0.3 * math.sin(self._count / 50)
            poses.publish(pose)

        self.every(0.05, move)


def _listens(port):
    with socket.socket() as visitor:
        return visitor.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _view(process):
    """Start the view as ``colbag humanoid`` does. Yields its process and its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    others = set(psutil.Process().children())
    with separate_processes(nodes("", None, True, {"http_port": port})[-1:]):
        (view,) = set(psutil.Process().children()) - others
        view.nice(min(psutil.Process().nice() + 10, 19))
        process.spin(_PATIENCE, until=lambda: _listens(port))
        yield view, f"http://127.0.0.1:{port}"


@contextmanager
def _page(process, address, kind):
    """Open a page, wait until it shows the pain, and yield its processes."""
    command = [sys.executable, Path(__file__).with_name("view_page.py"), address, kind]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        page = psutil.Process(child.pid)
        try:
            process.spin(_PATIENCE, until=lambda: select.select([child.stdout], [], [], 0)[0])
            assert select.select([child.stdout], [], [], 0)[0], "the page never showed pain"
            assert child.stdout.readline(), "the page could not be opened"
            yield [page, *page.children(recursive=True)]
        finally:
            _each([*page.children(recursive=True), page], psutil.Process.kill)


def _each(processes, action):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)


@contextmanager
def _frozen(processes):
    _each(processes, psutil.Process.suspend)
    try:
        yield
    finally:
        _each(processes, psutil.Process.resume)


def _measure(kind, rounds, samples):
    """The cases take turns, and each round is compared with the viewless runs around it."""
    store_calibration()
    medians = defaultdict(list)
    with ros_process() as process:
        process.add(pusher := Restless())
        for spec in nodes("", None, False, {"explore": "never"})[1:]:
            process.start(spec)

        def delays(count):
            end = len(pusher.delays) + count
            process.spin(_PATIENCE, until=lambda: len(pusher.delays) >= end)
            assert len(pusher.delays) >= end, "the reflex never answered"
            return pusher.delays[end - count : end]

        def time_case(name):
            medians[name].append(np.median(delays(_SETTLING + samples)[_SETTLING:]))

        delays(100)
        time_case("none")
        for _ in range(rounds):
            with _view(process) as (view, address), _page(process, address, kind) as page:
                time_case("open")
                slow = []
                for _ in range(samples // 50):  # the page runs for a fifth of the time
                    with _frozen(page):
                        slow += delays(40)
                    slow += delays(10)
                medians["slow page"].append(np.median(slow))
                with _frozen(page):
                    time_case("frozen page")
                with _frozen([view]):
                    time_case("frozen view process")
            time_case("none")
    none = np.array(medians.pop("none"))
    around = (none[1:] + none[:-1]) / 2
    yield reported(f"view ({kind}): reflex without it, median µs", 1e6 * np.median(none))
    for name, values in medians.items():
        added = 100 * (values / around - 1)
        yield at_most(f"view ({kind}): latency added, {name}, %", np.median(added), 10)
        error = bootstrap([added], np.median, method="percentile").standard_error
        yield reported(f"view ({kind}): its standard error, {name}, %", error)


def quick(data):
    yield from view_start.until_ready()
    yield from view_features.frames()
    yield from view_features.incidents()
    yield from view_features.orders()
    yield from _measure("sockets", rounds=3, samples=100)


def long(data):
    """The machine's speed drifts from second to second, so many short rounds tell the most."""
    yield from view_start.until_drawn()
    yield from _measure("sockets", rounds=50, samples=100)
    yield from _measure("chromium", rounds=25, samples=100)
