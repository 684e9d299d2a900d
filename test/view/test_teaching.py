"""Teach the arm with nothing but the mouse, from the opening camera."""

from functools import partial
from itertools import count

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from playwright.sync_api import expect
from view.looking import find_hand, find_target
from view.panel import printed_address

from colbag.robots.sim.reports import LessonState
from colbag.ros.humanoid.stamps import seconds

MOST_TRIES = 12  # about two of three succeed
ASIDE = np.array([32, -28])  # pixels from the hand: out to the side, and up past the grey ball
PACE = (0.0, 1.5, 3.0)  # s of the robot's time at which the mouse is at the hand, aside, and there


@pytest.mark.timeout(1200)
def test_it_learns_from_the_mouse_to_reach_a_new_target_alone(start, visit, probe):
    robot = start("robot", task="teach")
    page = visit(printed_address(start("view")))
    lessons = probe.listen("task/lesson", LessonState, latched=True)
    poses = probe.listen("robot/pose", PoseStamped)
    probe.until(lambda: lessons and poses, 600)  # the learner may have to be compiled
    expect(page.locator("#next")).to_contain_text("Trial 1: drag the marked hand")
    hand = probe.until(partial(find_hand, page, "left"))

    def next_trial():
        number = len(lessons[-1].results) + 1
        expect(page.locator("#trial")).to_have_text(f"trial {number}: waiting")
        return lambda: len(lessons[-1].results) == number

    def guide():
        ended = next_trial()
        way = np.array([hand, hand + ASIDE, probe.until(partial(find_target, page))])
        page.mouse.move(*hand)
        page.mouse.down()
        began = None
        for step in count():
            probe.spin(0.15)
            if ended():
                break
            now = seconds(poses[-1].header.stamp)
            began = began if began and lessons[-1].outcome == "running" else now
            x, y = (np.interp(now - began, PACE, axis) for axis in way.T)
            page.mouse.move(x + 5 * (now == began) + step % 2, y)  # a drag begins with a move
        page.mouse.up()

    guide()
    for _ in range(MOST_TRIES):
        guide()
        ended = next_trial()
        page.click("#try")
        probe.until(ended)
        if (last := lessons[-1].results[-1]).reached:
            break
    assert (last.guided, last.reached) == (False, True)
    expect(page.locator("#alone")).to_contain_text("1 of")
    expect(page.locator("#results li").first).to_have_text(f"trial {last.number}alonereached")
    assert "trial 1, guided" in robot.output
    assert not page.errors
