from pathlib import Path

import numpy as np
import pybullet_data
import pytest
from view.panel import open_socket, replayed
from view.stage import answer_to, ready_view

from colbag.robots.anatomy import find_anatomy
from colbag.robots.kinematics import Kinematics
from colbag.robots.model import load_model, parse_model
from colbag.web.robot.dragging import Drag
from colbag.web.robot.scene import RobotScene
from colbag.web.robot.shapes import link_shapes

PANDA = Path(pybullet_data.getDataPath()) / "franka_panda" / "panda.urdf"


def two_links(looks):
    return parse_model(
        f"""<robot name="r"><material name="red"><color rgba="1 0 0 1"/></material>
        <link name="base"/><link name="a/b"><inertial><mass value="1"/></inertial>{looks}</link>
        <joint name="j" type="continuous"><parent link="base"/><child link="a/b"/></joint>
        </robot>"""
    )


@pytest.mark.parametrize("urdf", [None, PANDA], ids=["humanoid", "sliding and mimic joints"])
def test_links_are_drawn_where_the_robot_has_them(server, urdf):
    anatomy = find_anatomy(load_model(urdf))
    model, joints = anatomy.model, anatomy.joints
    scene = RobotScene(server.viser, model, anatomy)
    position = np.random.default_rng(0).uniform(joints.lower, joints.upper)
    scene.pose(position)
    scene.pose(position * np.nan)  # a fault leaves the last pose
    scene.place((1, 2, 3), (1, 0, 0, 0))
    kinematics, offset = Kinematics(anatomy), np.array([0.03, -0.02, 0.05])
    for name, link in model.links.items():
        expected, _ = kinematics.point(position, name, link.pose[:3] @ [*offset, 1])
        assert scene.world_pose(name) @ offset - (1, 2, 3) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("draggable", [True, False])
def test_only_a_simulation_can_be_dragged(server, humanoid, draggable):
    RobotScene(server.viser, humanoid.model, humanoid, draggable=draggable)
    assert (
        any(m.get("bindings") for m in replayed(server.address) if "Drag" in m["type"]) == draggable
    )


def test_a_resting_drag_lasts_while_its_page_says_so(server, humanoid):
    view = ready_view(server, humanoid)
    view.scene._drag = held = Drag("l_gripper", (0, 0, 0), (0, 0, 0))
    with open_socket(server.address) as page:
        answer_to(view, page)
        assert view.scene.drag is None
        answer_to(view, page, pressed=True)
        assert view.scene.drag == held


def test_load_turns_a_link_amber_pain_red_and_silence_grey(server):
    model = two_links('<visual><geometry><sphere radius="1"/></geometry></visual>')
    scene = RobotScene(server.viser, model, find_anatomy(model))

    def colour(*state):
        scene.colour(*state)
        updates = [
            m["updates"] for m in replayed(server.address) if "color" in m.get("updates", ())
        ]
        return tuple(updates[-1]["color"])

    assert colour(np.array([-0.99])) == pytest.approx((255, 173, 26), abs=1)
    assert colour(np.array([0.1]), [0]) == pytest.approx((255, 26, 31), abs=1)
    assert max(colour(None)) < 140
    assert min(colour(np.array([0.1]))) > 200


def test_a_mesh_is_scaled_placed_and_painted(tmp_path):
    (tmp_path / "part.OBJ").write_text("v 0 0 0\nv 1000 0 0\nv 0 1000 0\nf 1 2 3\n")
    mesh = f'<mesh filename="{tmp_path}/part.OBJ" scale="0.001 0.002 1"/>'
    looks = f'<origin xyz="0 0 5"/><geometry>{mesh}</geometry><material name="red"/>'
    (shape,) = link_shapes(two_links(f"<visual>{looks}</visual>"))["a/b"]
    assert shape.vertices.max(axis=0) == pytest.approx([1, 2, 5])
    assert shape.colour == (1, 0, 0)


@pytest.mark.parametrize(
    "geometry",
    [
        "",
        '<box size="1,5"/>',
        "<cone/>",
        '<mesh filename="FOLDER/absent.stl"/>',
        '<mesh filename="FOLDER/broken.stl"/>',
        '<mesh filename="FOLDER/broken.dae"/>',
    ],
)
def test_a_visual_that_cannot_be_drawn_gives_way_to_a_plainer_shape(tmp_path, caplog, geometry):
    for name in ("broken.stl", "broken.dae"):
        (tmp_path / name).write_text("not a mesh")
    visual = f"<visual><geometry>{geometry.replace('FOLDER', str(tmp_path))}</geometry></visual>"
    collision = '<collision><geometry><box size="2 2 2"/></geometry></collision>'
    (box,) = link_shapes(two_links(visual + collision))["a/b"]
    assert box.vertices.max() == 1
    assert "1 shapes cannot be drawn" in caplog.text
    (bone,) = link_shapes(two_links(visual))["a/b"]
    assert len(bone.faces)
