"""A walk that Rhoban's placo plans, as a scenario of the trials."""

import math
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import placo

from colbag.experiments.trials.stage import Scenario
from colbag.robots.biped import Biped, level_leg
from colbag.robots.model import GRAVITY
from colbag.robots.shapes import sole_corners
from colbag.robots.sim.hand import wait
from colbag.robots.simulated import PERIOD
from colbag.robots.urdf import parse_xml

STEPS = 20  # for which it plans at once


def placo_robot(anatomy, legs):
    """placo finds the soles and the trunk by name."""
    model, urdf = anatomy.model, parse_xml(anatomy.model.urdf, "URDF")
    for link in urdf.findall("link"):
        for shape in (*link.findall("visual"), *link.findall("collision")):
            link.remove(shape)
    frames = {"left_foot": legs.feet[0], "right_foot": legs.feet[1], "trunk": model.root}
    for name, parent in frames.items():
        if name not in model.links:
            ElementTree.SubElement(urdf, "link", name=name)
            joint = ElementTree.SubElement(urdf, "joint", name=f"{name}_at", type="fixed")
            ElementTree.SubElement(joint, "parent", link=parent)
            ElementTree.SubElement(joint, "child", link=name)
    with tempfile.TemporaryDirectory() as folder:
        ElementTree.ElementTree(urdf).write(Path(folder, "robot.urdf"))
        return placo.HumanoidRobot(folder)


def plan(anatomy, speed, turn):
    """Return a pose for each period of a walk, which begins and ends with the feet together."""
    legs, names = Biped(anatomy), anatomy.joints.names
    robot, wanted = placo_robot(anatomy, legs), placo.HumanoidParameters()
    crouch = legs.pose(np.array([level_leg(bend=0.35)] * 2), anatomy.rest)
    for name, angle in zip(names, crouch, strict=True):
        robot.set_joint(name, angle)
        robot.set_joint_limits(name, -3.0, 3.0)
    robot.update_kinematics()
    robot.ensure_on_floor()
    wanted.single_support_duration = 2.2 * math.sqrt(legs.leg_length / GRAVITY)
    wanted.single_support_timesteps, wanted.double_support_ratio = 10, 0.3
    wanted.startend_double_support_ratio, wanted.planned_timesteps = 2.0, 20 * STEPS
    wanted.walk_com_height, wanted.walk_trunk_pitch = robot.com_world()[2], 0.0
    wanted.walk_foot_height, wanted.walk_foot_rise_ratio = 0.08 * legs.leg_length, 0.2
    wanted.foot_length, wanted.foot_width, _ = np.ptp(sole_corners(anatomy, legs.feet[0]), axis=0)
    wanted.feet_spacing, wanted.zmp_margin = wanted.foot_width + 0.04, 0.01
    wanted.foot_zmp_target_y = 0.0

    solver, tasks = placo.KinematicsSolver(robot), placo.WalkTasks()
    solver.dt = PERIOD
    tasks.initialize_tasks(solver, robot)
    upper_body = solver.add_joints_task()
    upper_body.set_joints({name: 0.0 for j, name in enumerate(names) if j not in anatomy.legs})
    upper_body.configure("upper body", "soft", 1.0)
    tasks.reach_initial_pose(np.eye(4), wanted.feet_spacing, wanted.walk_com_height, 0.0)
    planner, step = placo.FootstepsPlannerRepetitive(wanted), 1.3 * wanted.single_support_duration
    planner.configure(speed * step, 0.0, turn * step, STEPS)
    feet = robot.get_T_world_left(), robot.get_T_world_right()
    footsteps = planner.plan(placo.HumanoidRobot_Side.left, *map(placo.flatten_on_floor, feet))
    supports = placo.FootstepsPlanner.make_supports(footsteps, 0.0, True, True, True)
    walk = placo.WalkPatternGenerator(robot, wanted).plan(supports, robot.com_world(), 0.0)
    poses = []
    for time in np.arange(0, walk.t_end, PERIOD):
        tasks.update_tasks_from_trajectory(walk, time)
        robot.update_kinematics()
        solver.solve(True)
        poses.append([robot.get_joint(name) for name in names])
    return np.array(poses)


def scenario(anatomy, seconds):
    """Walk in curves, left and right, with a halt after every twenty steps."""
    walks = [plan(anatomy, 0.08, turn) for turn in (0.1, -0.15, 0.2)]

    def script(stage):
        stage.extras["distance"], start = 0.0, stage.robot.time
        while stage.robot.time - start < seconds and not stage.robot.fallen:
            before = stage.robot.root_pose()[0][:2]
            for pose in walks[stage.random.integers(len(walks))]:
                stage.goal = pose
                yield
            stage.extras["distance"] += math.dist(before, stage.robot.root_pose()[0][:2])
            yield from wait(0.5)

    return Scenario(script, lambda _: walks[0][0], unhurt=True)
