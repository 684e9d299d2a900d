"""What is drawn around the robot, as a page that opens now would be told."""

import numpy as np
import pytest
from view.panel import open_socket, replayed
from view.stage import answer_to, feel, ready_view

from colbag.pain import feeling as f
from colbag.robots.anatomy import find_anatomy
from colbag.robots.model import load_model
from colbag.robots.sim.reports import HandState
from colbag.web.robot.dragging import towards


def drawn(server, thing):
    """Return the positions of the visible things whose names begin so."""
    positions, hidden = {}, set()
    for message in replayed(server.address):
        name = message.get("name", "")
        if not name.rpartition("/")[2].startswith(thing):
            continue
        if message["type"] == "RemoveSceneNodeMessage":
            positions.pop(name, None)
        elif message["type"] == "SetSceneNodeVisibilityMessage":
            (hidden.discard if message["visible"] else hidden.add)(name)
        elif "props" in message or "position" in message:
            positions[name] = tuple(message.get("position", positions.get(name, (0, 0, 0))))
    return [position for name, position in positions.items() if name not in hidden]


def test_the_hand_the_force_the_stance_and_the_places_come_and_go(server, humanoid, monkeypatch):
    for patience in ("monitor.STALE", "view.UNWATCHED_AFTER"):  # for a busy computer
        monkeypatch.setattr(f"colbag.web.robot.{patience}", np.inf)
    view, link = ready_view(server, humanoid), humanoid.arms[0].link
    monitor, things = view.monitor, ("hand", "force", "pad", "place")
    monitor.hear_hand(HandState("guiding", False, link, (0.25, 0.5, 0.0), (1.0, 0.0, 0.0)))
    monitor.hear_force(link, np.array([0.0, 3.0, 4.0]))
    monitor.posture, monitor.carrying = "standing", humanoid.feet[:1]
    view.places = [(0.5, 0.0, 0.0)]
    with open_socket(server.address) as page:
        answer_to(view, page)
        feel(view, humanoid.rest, f.TOUCH)
        legend = answer_to(view, page)["legend"]
        assert legend["force"] == "felt force 5.0 N"
        assert legend["stance"] == f"standing on {humanoid.feet[0]}"
        hand, forces, pads, places = (drawn(server, thing) for thing in things)
        assert (hand, len(forces), len(pads), places) == ([(0.25, 0.5, 0)], 1, 1, [(0.5, 0, 0)])

        monitor.hear_hand(HandState())
        monitor.carrying = view.places = ()
        feel(view, humanoid.rest)
        assert "place" not in answer_to(view, page)["legend"]
        assert not any(drawn(server, thing) for thing in things)


@pytest.mark.parametrize(("robot", "tables"), [("so101", 1), ("humanoid", 0)])
def test_a_mounted_robot_has_a_table(server, robot, tables):
    ready_view(server, find_anatomy(load_model(robot)))
    assert len(drawn(server, "table")) == tables


def test_the_last_goal_and_its_obstacles_are_drawn(server, humanoid):
    scene = ready_view(server, humanoid).scene
    scene.show_goal((9, 9, 9), [((1, 1, 1), 0.1), ((2, 2, 2), 0.1)])
    scene.show_goal((0.25, 0, 0), [((0, 0.5, 0), 0.1)])
    assert (drawn(server, "target"), drawn(server, "obstacle")) == ([(0.25, 0, 0)], [(0, 0.5, 0)])


def test_the_picture_follows_a_robot_that_walks_but_not_one_that_sways(server, humanoid):
    scene = ready_view(server, humanoid).scene
    scene.place((0.02, 0, 0), (1, 0, 0, 0))
    assert drawn(server, "world") == [(0, 0, 0)]
    scene.place((3, -4, 0), (1, 0, 0, 0))
    assert drawn(server, "world")[0] == pytest.approx((-3, 4, 0), abs=0.15)


def test_a_pointer_on_the_goal_has_its_depth_and_always_stays_under_the_mouse():
    eye, look_at = np.array([2.0, 0, 0]), np.zeros(3)
    start, goal = np.array([0, 0.2, 0]), np.array([0.5, 0, 0.3])
    on_goal = np.array([0, 0, 0.4])  # in the plane through start, where the browser reports it
    assert towards(start, start, goal, eye, look_at) == pytest.approx(start)
    assert towards(on_goal, start, goal, eye, look_at) == pytest.approx(goal)
    halfway = towards((start + on_goal) / 2, start, goal, eye, look_at)
    assert 0.1 < halfway[0] < 0.4
    assert np.cross(halfway - eye, (start + on_goal) / 2 - eye) == pytest.approx(0)
