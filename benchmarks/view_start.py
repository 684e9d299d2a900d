"""The very first start of ``colbag humanoid``: nothing is compiled, and nothing calibrated."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from harness import at_most, reported
from support import browser
from support.programs import running_programs
from view.looking import FALSE_ALARM, find_hand
from view.panel import ask, open_scene, open_socket, printed_address, scene_messages
from view_page import ASK_EVERY

_PATIENCE = 900  # s


@contextmanager
def started(*options, fresh=False):
    """Run ``colbag humanoid``, and yield its process and the page's address."""
    with TemporaryDirectory() as folder, running_programs(Path(folder)) as programs:
        config = Path(folder, "config.yaml")
        config.write_text("/**: {ros__parameters: {hand: false, http_port: 0}}")
        empty = {"XDG_CACHE_HOME": folder, "COLBAG_HOME": folder} if fresh else {}
        words = (sys.executable, "-m", "colbag", "humanoid", "--config", config, *options)
        program = programs.start(*words, env=os.environ | empty)
        yield psutil.Process(program.process.pid), printed_address(program)
        program.stop()  # once killed, its black box would write to the folder as that is deleted


def _processor_seconds(process):
    """Of a process and its children, also those that have ended."""
    return sum(sum(one.cpu_times()[:4]) for one in (process, *process.children()))


def until_ready():
    """A client that reads both sockets stands in for the page."""
    began, headlines = time.monotonic(), set()
    with started(fresh=True) as (process, address), open_socket(address) as panel:
        with open_scene(address) as scene:
            next(message for message in scene_messages(scene) if message["type"] == "MeshMessage")
        yield at_most("first start: robot sent to the page, s", time.monotonic() - began, 3)
        view = next(one for one in process.children() if "robot_view" in " ".join(one.cmdline()))
        yield reported("first start: by then, the view's processor s", _processor_seconds(view))
        while "No pain" not in headlines:
            assert time.monotonic() < began + _PATIENCE, headlines
            headlines.add(ask(panel)["status"]["headline"])
            time.sleep(ASK_EVERY)
        yield at_most("first start: ready, s", time.monotonic() - began, 10)
        yield reported("first start: ready, processor s", _processor_seconds(process))
    yield at_most("first start: false alarms", len(list(filter(FALSE_ALARM.search, headlines))), 0)


def until_drawn():
    """Chromium is open already, and draws without a GPU."""
    with browser.chromium(webgl=True) as chromium:
        page, began = browser.open_page(chromium, "about:blank"), time.monotonic()
        with started(fresh=True) as (_, address):
            page.goto(address)
            while not find_hand(page, "left"):
                assert time.monotonic() < began + _PATIENCE, "the robot was never drawn"
            yield at_most("first start: robot drawn by Chromium, s", time.monotonic() - began, 3)
