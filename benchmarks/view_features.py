"""What each of the page's features takes, on a small and on a large input."""

import itertools
import shutil
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from geometry_msgs.msg import Twist
from harness import at_most, interleaved
from reflex_latency import store_calibration
from support.programs import probing
from view.panel import ask, ask_until, open_socket, status_when
from view.stage import feel, ready_view, record_blows
from view_start import started

from colbag.logs.black_box import History
from colbag.logs.black_box.history import INCIDENTS
from colbag.pain.feeling import TOUCH
from colbag.robots.anatomy import find_anatomy
from colbag.robots.model import load_model
from colbag.robots.sim.reports import HandState
from colbag.web.robot.incidents import MOST_INCIDENTS, read_plot
from colbag.web.robot.server import PageServer

_FRAME_MS = 40  # as in the node
_PROMPT_MS = 200  # a person takes no notice of less


def frames():
    """Every joint moves, and the hand, each force, the stance and the places change."""
    for robot, places in (("so101", 1), ("humanoid", 16)):
        anatomy, random = find_anatomy(load_model(robot)), np.random.default_rng(0)
        with closing(PageServer(0)) as server:
            view, spent = ready_view(server, anatomy), []
            for step in range(100):
                hand = HandState("guiding", False, "", *map(tuple, random.random((2, 3)).tolist()))
                view.monitor.hear_hand(hand)
                for arm in anatomy.arms:
                    view.monitor.hear_force(arm.link, random.normal(size=3))
                view.monitor.carrying = anatomy.feet[step % 2 :]
                if step % 10 == 0:
                    view.places = list(map(tuple, random.random((places, 3)).tolist()))
                feel(view, anatomy.rest + random.random(len(anatomy.rest)), TOUCH, step / 25)
                began = time.perf_counter()
                view.draw()
                spent.append(time.perf_counter() - began)
        name = f"view: a frame, {len(anatomy.rest)} joints and {places} places, ms"
        yield at_most(name, 1e3 * np.mean(spent), _FRAME_MS)


def incidents():
    for joints, blows, kept in ((6, 1, 10), (23, 8, 10_000)):
        with TemporaryDirectory() as name:
            folder, history = Path(name), History(Path(name))
            record_blows(folder, [f"joint{j}" for j in range(joints)], blows, apart=2.0)
            first = history.incidents()[0]
            source = next((folder / INCIDENTS).iterdir())
            for number in range(kept - blows):
                shutil.copy(source, source.with_name(f"{number:017d}.json"))
            plot = partial(read_plot, history, "", first)
            shown = plot()
            listing, plotting = interleaved(partial(history.incidents, MOST_INCIDENTS), plot)
        yield at_most(f"view: list the newest of {kept} incidents, ms", 1e3 * listing, _PROMPT_MS)
        size = f"{shown.end - shown.start:.0f} s of {joints} joints"
        yield at_most(f"view: an incident's plot, {size}, ms", 1e3 * plotting, _PROMPT_MS)


def orders():
    """From the page's message until the node that it is meant for has it, on the whole graph."""
    store_calibration()
    with started("--task", "walk") as (_, address), open_socket(address) as panel, probing() as ros:
        status_when(panel, "No pain")
        wishes, values = ros.listen("cmd_vel", Twist), itertools.cycle((0.9, 1.0))
        ros.until(lambda: ask(panel, walk=(0, 0)) and wishes)

        def set_sensitivity():
            ask(panel, sensitivity=(value := next(values)))
            ask_until(panel, lambda answer: answer["settings"].get("sensitivity") == value)

        def walk():
            ask(panel, walk=(share := next(values), 0))
            ros.until(lambda: round(10 * wishes[-1].linear.x, 3) == share)

        for name, order in (("a new sensitivity", set_sensitivity), ("an arrow", walk)):
            (seconds,) = interleaved(order, rounds=20)
            yield at_most(f"view: {name} takes effect, ms", 1e3 * seconds, _PROMPT_MS)
