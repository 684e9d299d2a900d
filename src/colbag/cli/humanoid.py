"""``colbag humanoid``: the nodes of humanoid.launch.py, in one process."""

import argparse

from colbag.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend", help="sim (the default), dynamixel, feetech, ros2_control, or your own driver"
    )
    parser.add_argument("--robot", help="a built-in robot: humanoid (the default) or so101")
    parser.add_argument("--simulator", help="pybullet (the default) or mujoco")
    parser.add_argument("--urdf", metavar="F", help="URDF or xacro file of your own robot")
    parser.add_argument(
        "--task", choices=["learner", "external", "teach", "walk", "watch"], help="who leads"
    )
    parser.add_argument("--calibration-file", metavar="F", help="feel by this calibration")
    parser.add_argument("--port", metavar="DEVICE", help="serial device of the servo bus")
    parser.add_argument("--servo-map", metavar="F", help="the verified map of the servos")
    parser.add_argument(
        "--enable", action="store_const", const=True, help="let hardware move at the start"
    )
    parser.add_argument(
        "--calibrate", action="store_const", const=True, help="then calibrate, if need be: it moves"
    )
    options.add_graph_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from colbag.ros.humanoid.graph import nodes

    options.run_nodes(nodes, arguments)
