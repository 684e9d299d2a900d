"""What carries a robot with legs: its feet, somebody's hands, or the ground that it lies on."""

import math

from colbag.pain.balance import Balance
from colbag.pain.detector import Detector
from colbag.pain.feeling import Feeling, Posture
from colbag.robots.anatomy import Anatomy
from colbag.robots.interface import Reading

_LEVEL = 0.85  # cosine of the tilt up to which a sole may be stood on
_UPRIGHT = 0.6  # cosine of the root's tilt, beyond which it lies
_OFF_FEET_AFTER = 0.3  # s; a robot that topples is found out sooner
_LANDED = 0.5  # rad/s, below which a fall is over
_AT_REST_AFTER = 0.2  # s
_LONGEST_FALL = 2.5  # s
_IMU_LOST_AFTER = 0.2  # s


class PostureSense:
    """Call ``prepare`` before the detector judges a sample, and ``tell`` after."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._balance, self._feet = Balance(anatomy), list(range(len(anatomy.feet)))
        self._known: Posture | None = None  # by the IMU, unless the robot is on its feet
        self._heard_at = self._fell_at = self._moved_at = self._level_at = math.nan
        self._way = (0.0, 0.0, 0.0)
        self.news = ""
        """What the sense cannot do now that it otherwise does."""

    def prepare(self, reading: Reading, detector: Detector) -> None:
        """Tell the detector which way is up, and whether the ground may press anywhere."""
        imu, now, balance = reading.imu, reading.time, self._balance
        if imu and not balance.knows(imu.link):
            self.news = f"no fall is foreseen: the URDF has no link {imu.link!r} for the IMU"
        elif imu and balance.update(now, reading.position, imu):
            if not 0 <= now - self._heard_at < _IMU_LOST_AFTER:
                self._known, self._level_at = None, now
            self._heard_at, self._known = now, self._judge(now, imu.turning)
            self.news = "lying, so only overload and heat hurt" * (self._known == "lying")
            detector.orient(balance.root_up, self._known)
        elif abs(now - self._heard_at) >= _IMU_LOST_AFTER:
            self._known, self.news = None, "no fall is foreseen: the IMU is silent or NaN"
            detector.orient(None, None)

    def _judge(self, now: float, turning: tuple[float, float, float]) -> Posture | None:
        balance, known = self._balance, self._known
        if known is None and balance.toppling:
            self._fell_at = self._moved_at = now
            self._way = balance.way
            return "falling"
        if known == "falling":
            self._moved_at = now if math.hypot(*turning) > _LANDED else self._moved_at
            over = now - self._moved_at > _AT_REST_AFTER or now - self._fell_at > _LONGEST_FALL
            return "lying" if over else known
        upright = balance.root_up[2] > _UPRIGHT
        if balance.sole_level > _LEVEL and (upright or known is None):
            self._level_at = now
            return None
        if now - self._level_at < _OFF_FEET_AFTER:
            return known
        return "held up" if upright and known != "lying" else "lying"

    def tell(self, feeling: Feeling, detector: Detector) -> None:
        """Fill in the posture, the feet that carry, and the way of a fall."""
        feeling.posture = self._known or detector.posture
        if feeling.posture == "standing":
            feeling.carrying = self._feet
        elif feeling.posture == "stepping":
            lifted = detector.lifted_feet
            feeling.carrying = [foot for foot in self._feet if foot not in lifted]
        elif feeling.posture == "falling":
            feeling.fall = self._way
