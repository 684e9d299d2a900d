"""The simulated robot's inertial measurement unit."""

import math

import numpy as np

from colbag.robots.interface import Imu
from colbag.robots.model import GRAVITY, RobotModel
from colbag.robots.sim.simulator import UPRIGHT, Point, Simulator, inverse, rotate

_GYRO_NOISE = 0.002  # rad/s
_ACCELEROMETER_NOISE = 0.02  # m/s²
_NOISE_SAMPLES = 256  # for which noise is drawn at once


class SimulatedImu:
    """Sits on ``imu_link`` (REP 145) if the robot has one, and otherwise on its root."""

    def __init__(self, simulator: Simulator, model: RobotModel, seed: int = 0) -> None:
        self.link = "imu_link" if "imu_link" in model.links else model.root
        self.orientation: Point = UPRIGHT
        """The truth (xyzw) at the last sample, for display."""
        self._simulator, self._index = simulator, simulator.link_index[self.link]
        self._last_time = -math.inf
        self._last_velocity: Point = (0.0, 0.0, 0.0)
        self.seed(seed)

    def seed(self, seed: int) -> None:
        """Restart the noise."""
        self._random = np.random.default_rng([seed, 2])
        self._noise: list[list[float]] = []

    def read(self, time: float) -> Imu:
        """The force is the mean since the sample before."""
        if not self._noise:
            sizes = np.repeat([_GYRO_NOISE, _ACCELEROMETER_NOISE], 3)
            self._noise = (sizes * self._random.standard_normal((_NOISE_SAMPLES, 6))).tolist()
        self.orientation = self._simulator.link_pose(self._index)[1]
        velocity, turning = self._simulator.link_velocity(self._index)
        step, before = time - self._last_time or math.inf, self._last_velocity
        x, y, z = ((now - then) / step for now, then in zip(velocity, before, strict=True))
        self._last_time, self._last_velocity = time, velocity
        back, noise = inverse(self.orientation), self._noise.pop()
        (p, q, r), (x, y, z) = rotate(back, turning), rotate(back, (x, y, z + GRAVITY))
        return Imu(
            self.link,
            (p + noise[0], q + noise[1], r + noise[2]),
            (x + noise[3], y + noise[4], z + noise[5]),
        )
