"""Simulated servos in a physics engine, behind the Robot interface."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from colbag.numeric import Floats
from colbag.robots.anatomy import Anatomy
from colbag.robots.interface import Joints, Reading
from colbag.robots.model import GRAVITY
from colbag.robots.shapes import mounting_surface
from colbag.robots.sim import simulator as sim
from colbag.robots.sim.imu import SimulatedImu
from colbag.robots.sim.servo_model import AMBIENT, Servos
from colbag.robots.sim.servo_specs import ServoSpec, default_servos
from colbag.robots.sim.simulator import PHYSICS_STEP, Contact, Engine, Point, Pose

STEPS_PER_PERIOD = 2
PERIOD = PHYSICS_STEP * STEPS_PER_PERIOD
RESET_GAP = 1.0  # s that the clock skips on a reset, so that nothing spans one

_HOLDING_EFFORT = 0.5  # share of full effort in the safe state
_STILL = 0.25  # rad/s; a standing servo reads up to two counts of speed
_FALLEN_TILT = 0.7  # cosine of the root's tilt
_HOME = ((0.0, 0.0, 0.0), sim.UPRIGHT)


class SimulatedRobot:
    """A robot of measured servos, read at 100 Hz, on the floor or on the surface it is fixed to.

    The ``true_`` properties are for judging experiments; no sensor or learner reads them.
    """

    simulated = True

    def __init__(
        self,
        anatomy: Anatomy,
        seed: int = 0,
        mass_error: float = 0.0,
        *,
        engine: Engine = "pybullet",
        servos: Sequence[ServoSpec] | None = None,
        gravity: Point = (0.0, 0.0, -GRAVITY),
    ) -> None:
        """With ``mass_error=0.1`` every link is 10% heavier or lighter than the URDF says."""
        self.anatomy, model = anatomy, anatomy.model
        specs = servos or default_servos(model, anatomy.joints)
        self.setup = f"{engine} {hashlib.sha256(repr((specs, gravity)).encode()).hexdigest()[:8]}"
        """What a calibration depends on, besides the URDF."""
        self.servos = Servos(model, specs, seed)
        errors = mass_error * np.random.default_rng([seed, 5]).choice([-1, 1], len(model.links))
        scales = dict(zip(model.links, (1 + errors).tolist(), strict=True))
        surface, armature = mounting_surface(anatomy), self.servos.armature
        self.simulator = sim.open_simulator(
            engine, sim.World(model, anatomy.floating, surface, gravity, armature, scales)
        )
        self.link_index = self.simulator.link_index
        self.imu = SimulatedImu(self.simulator, model, seed)
        self._has_imu = anatomy.floating
        self.true_contacts: list[list[Contact]] | None = None
        """Set it to a list, and each period leaves there the contacts of each of its steps."""
        self._forces: list[tuple[int, Point, Point]] = []
        self._enabled = False
        self._faults: dict[str, str] = {}
        self._ticks = 0
        self.reset()
        self.time, self._ticks = 0.0, 0

    @property
    def joints(self) -> Joints:
        return self.anatomy.joints

    @property
    def world(self) -> Any:
        """The PyBullet client, with that engine."""
        return vars(self.simulator)["client"]

    @property
    def body(self) -> int:
        """The robot's body in ``world``."""
        return int(vars(self.simulator)["body"])

    @property
    def true_position(self) -> Floats:
        return np.array(self._position[: len(self.joints.names)])

    @property
    def true_torque(self) -> Floats:
        """What each gearbox passes on."""
        return np.asarray(self.servos.state["gear_torque"] / self.servos.state["unit"])

    @property
    def true_temperature(self) -> Floats:
        return np.array(self.servos.state["temperature"])

    @property
    def fallen(self) -> bool:
        _, orientation = self.root_pose()
        return bool(1 - 2 * (orientation[0] ** 2 + orientation[1] ** 2) < _FALLEN_TILT)

    def seed(self, seed: int) -> None:
        """Restart the sensors' noise."""
        self.servos.seed(seed)
        self.imu.seed(seed)

    def root_pose(self) -> Pose:
        """Return the position and the xyzw quaternion of the root link's frame."""
        return self.simulator.link_pose(self.link_index[self.anatomy.model.root])

    def reset(
        self, position: Floats | None = None, settle: float = 0.3, temperature: float = AMBIENT
    ) -> None:
        """Stand the robot up, at rest or in a pose, and let it settle for some seconds."""
        self.simulator.place(_HOME, self.servos.rest_at(self.anatomy.rest))
        if position is not None:
            self._stand_in(position)
        self._position, velocity = self.simulator.joint_state()
        self.servos.state["temperature"], self.servos.state["powered"] = temperature, True
        self.servos.state["duty_limit"] = 1.0
        self._efforts = self.servos.step(self._position, velocity)
        self._forces.clear()
        self._faults = {}
        self._ticks += round(RESET_GAP / PERIOD)
        for _ in range(round(settle / PERIOD)):
            self.read()

    def _stand_in(self, position: Floats) -> None:
        """Take a pose, and leave the first foot where it is."""
        simulator, feet = self.simulator, self.anatomy.feet
        foot = self.link_index[feet[0] if feet else self.anatomy.model.root]
        planted, pose = simulator.link_pose(foot), self.servos.rest_at(position)
        simulator.place(_HOME, pose)
        moved = simulator.link_pose(foot)
        turn = sim.compose(planted[1], sim.inverse(moved[1]))
        root = sim.transform((planted[0], turn), [-part for part in moved[0]])
        simulator.place((root, turn), pose)

    def push(self, link: int, force: Point, point: Point) -> None:
        """Apply a force (N) at a point, both in the world's frame, through the next period."""
        self._forces.append((link, force, point))

    def advance(self) -> None:
        """Let one period pass."""
        simulator, contacts = self.simulator, self.true_contacts
        if contacts:
            contacts.clear()
        for _ in range(STEPS_PER_PERIOD):
            for force in self._forces:
                simulator.push(*force)
            simulator.step(self._efforts)
            if contacts is not None:
                contacts.append(simulator.contacts())
            self._position, velocity = simulator.joint_state()
            self._efforts = self.servos.step(self._position, velocity)
        self._forces.clear()
        self._ticks += 1
        self.time = self._ticks * PERIOD

    def read(self) -> Reading:
        self.advance()
        if self._ticks % 10 == 0:
            self._shut_down_hot_servos()
        rows, imu = self.servos.readings(), self.imu.read(self.time) if self._has_imu else None
        return Reading(self.time, rows[0], rows[1], rows[2], rows[3], rows[4], self._faults, imu)

    def _shut_down_hot_servos(self) -> None:
        state = self.servos.state
        for j in np.flatnonzero(state["temperature"] >= self.joints.max_temperature):
            self._faults = {**self._faults, self.joints.names[j]: "overheated; torque is off"}
            state["powered"][j] = False

    @property
    def goal(self) -> Floats:
        return np.asarray(self.servos.state["goal"] * self.servos.state["unit"])

    def _stay(self, effort: float) -> None:
        """A servo that holds a load sags from its goal, and would sag again from a new one."""
        state = self.servos.state
        holding = state["powered"] & (np.abs(state["measured_speed"]) < _STILL)
        holding &= np.abs(state["duty"]) < _HOLDING_EFFORT
        state["goal"] = np.where(holding, state["moving_goal"], state["encoder"])
        state["duty_limit"] = effort

    def enable(self) -> None:
        self._stay(1.0)
        self.servos.state["powered"] = [name not in self._faults for name in self.joints.names]
        self._enabled = True

    def command(self, position: Floats) -> None:
        if self._enabled:
            self.servos.aim(position, self.joints.lower, self.joints.upper)

    def hold(self) -> None:
        self._stay(_HOLDING_EFFORT)
        self._enabled = False

    def release(self) -> None:
        self.servos.state["powered"] = self._enabled = False

    def close(self) -> None:
        self.simulator.close()
