"""The IMU, from the simulation or from a driver of the user's own."""

import math

from sensor_msgs.msg import Imu as ImuMessage

from colbag.robots.interface import Imu
from colbag.ros.node import SENSOR
from colbag.ros.process import AnyNode

_GOOD_FOR = 0.05  # s of the samples' time; an IMU may be slower than the servos


class ImuListener:
    def __init__(self, node: AnyNode) -> None:
        self._sums, self._count, self._link = [0.0] * 6, 0, ""
        self._last: Imu | None = None
        self._heard_at = -math.inf
        node.create_subscription(ImuMessage, "imu", self._hear, SENSOR)

    def _hear(self, message: ImuMessage) -> None:
        turning, force = message.angular_velocity, message.linear_acceleration
        values = (turning.x, turning.y, turning.z, force.x, force.y, force.z)
        self._sums = [total + value for total, value in zip(self._sums, values, strict=True)]
        self._count, self._link = self._count + 1, message.header.frame_id

    def read(self, time: float) -> Imu | None:
        """Return the mean of all that has come since the sample before."""
        if self._count:
            p, q, r, x, y, z = (total / self._count for total in self._sums)
            self._last, self._heard_at = Imu(self._link, (p, q, r), (x, y, z)), time
            self._sums, self._count = [0.0] * 6, 0
        return self._last if 0 <= time - self._heard_at < _GOOD_FOR else None
