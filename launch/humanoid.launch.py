"""A robot that feels pain and learns: ros2 launch colbag humanoid.launch.py"""

from colbag.ros.humanoid.graph import nodes
from colbag.ros.humanoid.state_publisher import state_publisher
from colbag.ros.launching import launch_description


def generate_launch_description():
    return launch_description(
        nodes,
        {
            "backend": "sim (the default), dynamixel, feetech, ros2_control, or your own driver",
            "robot": "a built-in robot: humanoid (the default) or so101",
            "urdf": "URDF or xacro file of your own robot, instead of a built-in one",
            "simulator": "pybullet (the default) or mujoco",
            "task": "learner (the default), external, teach, walk, or watch, which never commands",
            "calibration_file": "a calibration to feel by, such as one made from logs",
            "port": "serial device of the servo bus",
            "servo_map": "the verified map of the servos",
            "enable": "true lets hardware move at the start, without robot/enable",
        },
        beside=state_publisher,
    )
