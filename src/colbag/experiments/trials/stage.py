"""One trial: an owner's wishes, the trouble that the world makes, and what truly came of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from colbag.numeric import Bools, Floats
from colbag.robots.anatomy import head_links
from colbag.robots.interface import Reading, Robot
from colbag.robots.kinematics import Kinematics
from colbag.robots.sim.hand import Hand, Script, wait
from colbag.robots.sim.servo_model import AMBIENT
from colbag.robots.simulated import PERIOD, SimulatedRobot

OVERLOAD = 1 / 3  # share of a servo's stall torque
GOAL_RATE = 30.0  # Hz, as LeRobot sends them

_LEAD_IN = 0.5  # s at rest, before a script begins
_WARM = 55.0  # °C from which pain may be about heat
_AFTERMATH = 0.5  # s after trouble in which pain is not counted as false


class Stage:
    """What a scenario's script may use and change."""

    def __init__(self, robot: SimulatedRobot, seed: int) -> None:
        self.robot, self.anatomy, self.seed = robot, robot.anatomy, seed
        self.random = np.random.default_rng([seed, 6])
        self.hand, self.kinematics = Hand(robot, seed), Kinematics(robot.anatomy)
        self.goal = robot.anatomy.rest
        """What the owner wants now."""
        self.free: Bools = np.ones(len(self.goal), bool)
        """The joints that nothing holds up, and whose tracking therefore counts."""
        self.sensor_offset = np.zeros(len(self.goal))
        """N·m that are added to the effort readings."""
        self.force = 0.0
        """N that the script puts on the robot by itself, and that may well hurt."""
        self.peak_force = 0.0
        self.dropped = False
        self.extras: dict[str, float] = {}
        """Figures of this scenario alone."""
        self.hurts: Callable[[], bool] = lambda: False
        self.told: Callable[[], str] = lambda: ""
        """Who the guard says is in control."""

    def move_to(self, pose: Floats, speed: float) -> Script:
        """Reach as a person does, with least jerk and at most ``speed`` rad/s."""
        start = self.goal
        periods = math.ceil(max(1.875 * np.abs(pose - start).max() / speed, 0.25) / PERIOD)
        for s in np.arange(1, periods + 1) / periods:
            self.goal = start + (pose - start) * s**3 * (10 - 15 * s + 6 * s * s)
            yield

    def ramp_to(self, pose: Floats, speed: float) -> Script:
        """Move at a steady speed."""
        periods = math.ceil(np.abs(pose - self.goal).max() / speed / PERIOD)
        for goal in np.linspace(self.goal, pose, periods + 1)[1:]:
            self.goal = goal
            yield

    def only_free(self, *joints: str) -> None:
        self.free = np.isin(self.anatomy.joints.names, joints)


@dataclass(frozen=True)
class Scenario:
    script: Callable[[Stage], Script]
    start: Callable[[Stage], Floats] = lambda stage: stage.anatomy.rest
    unhurt: bool = False
    """Whether it is ordinary work, which a fixed limit must leave room for."""
    temperature: float = AMBIENT


class Tally:
    """Adds up the simulator's truth, period by period."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._robot = stage, stage.robot
        self._robot.true_contacts = []
        self._feet, self._position = _feet(stage.robot), stage.robot.true_position
        self._bearable = OVERLOAD * stage.robot.joints.max_effort
        self._errors: list[float] = []
        self._false_pains = self._calm_periods = 0
        self._overload = self._peak_torque = self._peak_speed = self._hottest = 0.0
        self._head = {stage.robot.link_index[link] for link in head_links(stage.anatomy)}
        self._head_force, self._warned_at, self._landed_at = 0.0, math.inf, math.inf
        self._troubled_at, self._hurt, self._fell = -math.inf, False, False

    def add(self, reading: Reading, hurts: bool) -> None:
        stage, robot, grip = self._stage, self._robot, self._stage.hand.grip
        if stage.anatomy.floating:
            self._watch_for_fall()
        force = max(_contact_force(robot, self._feet), stage.force)
        force = max(force, math.hypot(*grip.force)) if grip else force
        stage.peak_force = max(stage.peak_force, force)
        torque, position = np.abs(robot.true_torque), robot.true_position
        self._overload += float(np.maximum(torque - self._bearable, 0).sum()) * PERIOD
        self._peak_torque = max(self._peak_torque, torque.max())
        self._peak_speed = max(self._peak_speed, np.abs(position - self._position).max() / PERIOD)
        self._hottest = max(self._hottest, robot.true_temperature.max())
        self._fell = self._fell or stage.dropped or bool(reading.faults)
        self._fell = self._fell or math.isfinite(self._landed_at) or robot.fallen
        if stage.free.any():
            self._errors.append(np.abs(position - stage.goal)[stage.free].max())
        if force or self._fell or self._hottest > _WARM or stage.sensor_offset.any():
            self._troubled_at = robot.time
        if robot.time - self._troubled_at > _AFTERMATH:
            self._calm_periods += 1
            self._false_pains += hurts and not self._hurt
        self._position, self._hurt = position, hurts

    def _watch_for_fall(self) -> None:
        robot = self._robot
        if self._stage.told() == "fall":
            self._warned_at = min(self._warned_at, robot.time)
        for contact in chain.from_iterable(robot.true_contacts or []):
            if contact.obstacle is None and contact.link not in self._feet:
                self._landed_at = min(self._landed_at, robot.time)
                if contact.link in self._head:
                    self._head_force = max(self._head_force, math.hypot(*contact.force))

    def figures(self) -> dict[str, float]:
        landed, warned = math.isfinite(self._landed_at), math.isfinite(self._warned_at)
        return {
            "false_pains": self._false_pains,
            "calm_minutes": self._calm_periods * PERIOD / 60,
            "tracking_error": float(np.mean(self._errors)) if self._errors else math.nan,
            "overload": self._overload,
            "peak_force": self._stage.peak_force,
            "falls": int(self._fell),
            "peak_torque": float(self._peak_torque),
            "peak_speed": float(self._peak_speed),
            "peak_celsius": float(self._hottest),
            "head_force": self._head_force,
            "fall_warning": max(self._landed_at - self._warned_at, 0.0) if landed else math.nan,
            "false_fall_warnings": int(warned and not landed),
            **self._stage.extras,
        }


def is_goal_due(period: int) -> bool:
    return math.floor(period * PERIOD * GOAL_RATE) > math.floor((period - 1) * PERIOD * GOAL_RATE)


def perform(scenario: Scenario, stage: Stage, control: Robot) -> dict[str, float]:
    """Run a scenario with ``control`` between the owner and the robot, and measure the truth."""
    stage.goal = scenario.start(stage)
    stage.robot.reset(stage.goal, temperature=scenario.temperature)
    control.enable()
    tally = Tally(stage)
    for period, _ in enumerate(chain(wait(_LEAD_IN), scenario.script(stage))):
        if is_goal_due(period):
            control.command(stage.goal)
        tally.add(control.read(), stage.hurts())
    return tally.figures()


def _feet(robot: SimulatedRobot) -> set[int]:
    """Return the links beyond each leg's last joint."""
    model, feet = robot.anatomy.model, set()
    for foot in robot.anatomy.feet:
        ankle = [joint for joint in model.path_to(foot) if joint.kind != "fixed"][-1]
        feet |= {name for name in model.links if any(j is ankle for j in model.path_to(name))}
    return {robot.link_index[name] for name in feet}


def _contact_force(robot: SimulatedRobot, feet: set[int]) -> float:
    """Return the mean force of the last period, apart from that of the floor on the feet."""
    steps = robot.true_contacts or [[]]
    forces = [
        contact.force
        for contacts in steps
        for contact in contacts
        if contact.obstacle is not None or contact.link not in feet
    ]
    return float(np.linalg.norm(np.sum(forces, axis=0))) / len(steps) if forces else 0.0
