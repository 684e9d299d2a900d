"""The humanoid's nodes and their parameters, for the launch file and the command alike."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from colbag.autonomy.settings import AdjusterSettings, LearnerSettings
from colbag.logs.black_box import DEFAULT_BUDGET
from colbag.method import Method
from colbag.pain.settings import PainSettings
from colbag.robots.anatomy import Base
from colbag.robots.model import BuiltInRobot
from colbag.robots.sim.simulator import Engine
from colbag.ros.graph import Graph, NodeSpec
from colbag.ros.humanoid.hardware_parameters import HardwareParameters
from colbag.ros.humanoid.view_parameters import ViewParameters
from colbag.settings import Settings

Task = Literal["learner", "external", "teach", "walk", "watch"]


class RobotParameters(HardwareParameters, frozen=True, kw_only=True):
    backend: Annotated[
        str, Meta(description="sim, dynamixel, feetech, ros2_control, or the name of your driver")
    ] = "sim"
    robot: Annotated[
        Literal["auto", BuiltInRobot],
        Meta(description="A built-in robot. auto: the humanoid, unless `urdf` is given"),
    ] = "auto"
    urdf: Annotated[str, Meta(description="URDF or xacro file of your own robot")] = ""
    simulator: Annotated[Engine, Meta(description="The physics engine of the back end sim")] = (
        "pybullet"
    )
    task: Annotated[
        Task,
        Meta(
            description="Who leads: a learner, your controller, a teacher or a gait. Or only watch"
        ),
    ] = "learner"
    method: Annotated[Method, Meta(description="The method that the other nodes run")] = "default"
    base: Annotated[
        Base, Meta(description="fixed: bolted down or supported. auto: floating if on two legs")
    ] = "auto"
    arms: Annotated[
        tuple[str, ...], Meta(description="End links of the arms; empty finds them in the tree")
    ] = ()
    grippers: Annotated[
        tuple[str, ...], Meta(description="Joints that grip; empty finds them in the tree")
    ] = ()
    joints: Annotated[
        tuple[str, ...], Meta(description="watch: the joints to feel; empty for all with an effort")
    ] = ()
    speed: Annotated[
        float, Meta(ge=0, le=100, description="Simulated seconds a second; 0 is unthrottled")
    ] = 1.0
    hand: Annotated[
        bool, Meta(description="Whether a simulated hand guides and shoves the learning robot")
    ] = True
    seed: Annotated[int, Meta(ge=0, description="Seed of the simulated hand and sensors")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.urdf and self.robot != "auto":
            raise ValueError(f"`robot` is {self.robot} and `urdf` is {self.urdf}; give only one")
        if self.task == "watch" and self.backend not in ("sim", "ros2_control"):
            raise ValueError(f"task watch only listens, and would not open {self.backend}")

    @property
    def model_source(self) -> str:
        """What ``load_model`` takes."""
        return self.urdf or ("humanoid" if self.robot == "auto" else self.robot)


class PainSensorParameters(PainSettings, frozen=True, kw_only=True):
    calibration_file: Annotated[
        str, Meta(description="A calibration to use, such as one made from logs; it is only read")
    ] = ""
    black_box_mib: Annotated[
        int, Meta(ge=0, le=2**20, description="Disk space of the black box; 0 switches it off")
    ] = int(DEFAULT_BUDGET)
    queue: Annotated[
        int,
        Meta(ge=1, le=100_000, description="Joint states that may wait; task watch takes 5000"),
    ] = 10


class PainLearnerParameters(LearnerSettings, frozen=True, kw_only=True):
    explore: Annotated[
        Literal["auto", "in_simulation", "never"],
        Meta(description="When to try and learn actions. auto: in simulation with task learner"),
    ] = "auto"
    table: Annotated[
        str, Meta(description="A pain table to start from, such as one learned in simulation")
    ] = ""


class WalkerParameters(Settings, frozen=True, kw_only=True):
    cmd_vel_timeout: Annotated[
        float, Meta(gt=0, le=10, description="Seconds after the last cmd_vel at which it stops")
    ] = 0.5


HUMANOID = Graph(
    "colbag.ros.humanoid",
    {
        "robot": RobotParameters,
        "pain_sensor": PainSensorParameters,
        "task_learner": LearnerSettings,
        "pain_learner": PainLearnerParameters,
        "action_adjuster": AdjusterSettings,
        "walker": WalkerParameters,
        "robot_view": ViewParameters,
    },
    live=(
        *("sensitivity", "sensitivity_by_joint", "grip_limit", "payload_limit", "overload_limit"),
        *("heat_margin", "press_limit", "give_way_limit", "wary_speed", "memory_seconds"),
        *("rest_after_pain", "goal_tolerance", "stall_time", "speed", "hand"),
    ),
)


def nodes(
    namespace: str, params_file: Path | None, view: bool, arguments: Mapping[str, Any]
) -> list[NodeSpec]:
    """Return the nodes to start. ``arguments`` that are not None outrank the file."""
    specs = {
        name: HUMANOID.node(name, namespace, params_file, arguments) for name in HUMANOID.parameters
    }
    task = specs["robot"].parameters.get("task")
    if task != "walk":
        del specs["walker"]
    if task in ("external", "walk"):
        del specs["task_learner"]
    if task == "watch":
        del specs["task_learner"], specs["pain_learner"], specs["action_adjuster"]
        sensor = specs["pain_sensor"]  # no reflex waits, so a late sample beats a lost one
        specs["pain_sensor"] = replace(sensor, parameters={"queue": 5000, **sensor.parameters})
    page = replace(specs.pop("robot_view"), apart=True)  # a slow page must not slow the reflex
    return [*specs.values(), *[page] * view]
