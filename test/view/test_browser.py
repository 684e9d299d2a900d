"""The page in headless Chromium, on the nodes that ``colbag humanoid`` runs."""

import signal
from contextlib import suppress
from functools import partial

import pytest
from geometry_msgs.msg import PoseStamped, Twist
from playwright.sync_api import expect
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from support.browser import PHONE
from view.looking import RECORD, find_hand
from view.panel import printed_address
from view.stage import ready_view

from colbag.autonomy.q_learning import QTable
from colbag.robots.anatomy import find_anatomy
from colbag.robots.model import parse_model
from colbag.ros.humanoid.wire import HandTarget, RobotState
from colbag.web.robot.history import Hurt

MASS = '<inertial><mass value="1"/></inertial>'


@pytest.mark.timeout(600)
def test_dragging_the_arm_hurts_and_it_yields_and_the_buttons_work(start, visit, probe):
    start("robot")
    address = printed_address(start("view"))
    states, pulls = (
        probe.listen("joint_states", JointState),
        probe.listen("hand/target", HandTarget),
    )
    for _ in range(3):  # on a busy computer, the first press may not take hold
        page = visit(address)
        expect(page.locator("#headline")).to_have_text("No pain")
        x, y = probe.until(partial(find_hand, page, "right"))
        page.evaluate(RECORD)
        pains = probe.listen("pain", Bool)
        probe.until(partial(all, [pains, states]))
        assert not any(pain.data for pain in pains)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 8, y)
        with suppress(AssertionError):
            probe.until(lambda: pulls, 8)
            break
    assert pulls, "the page never took hold of the hand"

    def shoulder(state):
        return state.position[state.name.index("r_shoulder_roll")]

    def felt():
        seen = page.evaluate("[...seen]")
        on_page = "Pain learner" in seen and any(text.startswith("Pain in r_") for text in seen)
        return on_page and any(pain.data for pain in pains)

    for pull in range(40):  # a slow page may sleep through one short pain
        page.mouse.move(x - 70, y - (50, 110)[pull % 2])
        probe.spin(0.8)
        if felt():
            break
    assert felt()
    # The hand is too weak to force a servo: the arm has come along, as far as its budget goes.
    probe.until(lambda: min(map(shoulder, list(states))) < -0.3)
    page.mouse.up()
    probe.until(lambda: not pains[-1].data)
    assert not page.errors
    assert all(page.url in url or url.startswith("data:") for url in page.requested)

    page = visit(page.url, scene=False)
    expect(page.locator("#events li").first).to_contain_text("N·m")
    page.click("[role=tab][value=pain-card]")
    expect(page.locator("#pain-table td.good").first).to_be_visible()
    expect(page.locator("#task-table")).to_contain_text("r_gripper pushed left")

    page.select_option("#joint", "l_knee_pitch")
    expect(page.locator("#plotted")).to_have_text("l_knee_pitch")
    for reading, unit in (("#load", "N·m"), ("#threshold", "N·m"), ("#temperature", "°C")):
        expect(page.locator(reading)).to_contain_text(unit)

    page.click("[role=tab][value=past]")
    page.click("#incidents button >> nth=-1")
    expect(page.locator("#incident-lines")).to_contain_text("r_shoulder_roll")
    expect(page.locator("#incident-plot")).to_be_visible()
    page.click("#incident button")

    thresholds = probe.listen("pain/threshold", JointState, latched=True)
    usual = sum(probe.until(lambda: thresholds)[-1].effort)
    page.fill("#sensitivity", "1")
    probe.until(lambda: sum(thresholds[-1].effort) < 0.9 * usual)
    page.check("#hand")
    expect(page.locator("#detail")).to_contain_text("The simulated hand is")

    page.click("button[value=pause]")
    expect(page.locator("#headline")).to_have_text("Paused")
    expect(page.locator("button[value=push]")).to_be_disabled()
    modes = probe.listen("robot/state", RobotState, latched=True)
    probe.until(lambda: modes)
    page.click("button[value=reset]")
    probe.until(lambda: len(modes) > 1 and modes[-1].mode == "paused")
    probe.until(lambda: abs(shoulder(states[-1])) < 0.05)
    expect(page.locator("#headline")).to_have_text("Paused")
    page.click("button[value=resume]")
    page.click("button[value=calibrate]")
    expect(page.locator("#headline")).to_have_text("Calibrating")
    assert not page.errors


def test_a_stopped_robot_and_a_lost_connection_are_said_and_mend_by_themselves(start, visit):
    robot, view = start("robot"), start("view")
    address = printed_address(view)
    page = visit(address, scene=False)
    headline = page.locator("#headline")
    expect(headline).to_have_text("No pain")

    robot.stop(signal.SIGKILL)
    expect(headline).to_have_text("The robot has stopped")
    start("robot")
    view.process.send_signal(signal.SIGSTOP)
    expect(headline).to_have_text("Waiting for colbag")
    view.process.send_signal(signal.SIGCONT)
    expect(headline).to_have_text("No pain")

    assert view.stop() == 0
    expect(page.locator("#next")).to_contain_text("reconnects by itself")
    with page.expect_request("**/scene"):
        start("view", address.rpartition(":")[2])
    expect(headline).to_have_text("No pain")
    assert not page.errors


def test_the_arrows_walk_it_while_they_are_held(start, visit, probe):
    start("robot", task="walk")
    page = visit(printed_address(start("view")), scene=False)
    expect(page.locator("#next")).to_contain_text("Hold an arrow")
    poses, wishes = probe.listen("robot/pose", PoseStamped), probe.listen("cmd_vel", Twist)
    page.keyboard.down("ArrowUp")
    probe.until(lambda: poses and poses[-1].pose.position.x > 0.05)
    page.keyboard.up("ArrowUp")
    page.hover("[aria-label='Turn left']")
    page.mouse.down()
    probe.until(lambda: wishes and (wishes[-1].linear.x, wishes[-1].angular.z) == (0, 0.3))
    page.mouse.up()
    probe.until(lambda: wishes[-1] == Twist())
    expect(page.locator("#drawn")).to_contain_text("standing on")
    assert not page.errors


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(server, visit, probe):
    name = "<img src=x>" + "long" * 20 + "_elbow_pitch"
    model = parse_model(
        f"""<robot name="r"><link name="a"/><link name="b">{MASS}</link>
        <joint name="{name.replace("<", "&lt;")}" type="continuous">
        <parent link="a"/><child link="b"/></joint></robot>"""
    )
    view = ready_view(server, find_anatomy(model), simulated=False, title=name)
    view.show_table("pain", QTable("default", [name], [name], [[0.5]], [[1]]))
    view.monitor.hear_report([Hurt(name, name, 2.0, 1.0)])
    view.monitor.hear_decision("pain", name)
    page = visit(server.address, PHONE, scene=False)
    probe.until(lambda: view.update() or page.locator("#events li").count())
    for place in ("#title", "#joint", "#plotted", "#events", "#pain-table"):
        assert name in page.text_content(place)
    assert page.locator("img").count() == 0
    assert page.locator("#plotted wbr").count() == 3  # so it wraps between words where it can
    assert page.locator("nav button:visible").all_text_contents() == ["Emergency stop"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
