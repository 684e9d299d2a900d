"""What can be felt with no calibration: missing readings, heat, and effort that lasts."""

import numpy as np

from colbag.numeric import Floats
from colbag.pain import feeling as f
from colbag.pain import heat
from colbag.pain.settings import PainSettings
from colbag.robots.anatomy import Anatomy
from colbag.robots.interface import Reading

_LASTING = 0.1  # s; a servo may use more to get going
_STILL = 0.3  # rad/s, below which a joint that pushes hard is blocked
_RELEASE = 0.6
_BRIEF_BLOW = 1.3  # ceilings, which a calibration's motion may not pass even briefly


class CrudeSense:
    def __init__(self, anatomy: Anatomy, settings: PainSettings) -> None:
        joints, count = anatomy.joints, len(anatomy.rest)
        self._names, self._full = joints.names, joints.max_effort
        self._grips = np.isin(np.arange(count), anatomy.grippers)
        self._ceiling = settings.calibration_ceiling * self._full
        self._at_work = np.where(self._grips, settings.grip_limit * self._full, self._ceiling)
        self._heat = heat.new_heat(count, settings.stall_heating, settings.thermal_time)
        self._heat_limit = joints.max_temperature - settings.heat_margin
        self._over_for: Floats = np.zeros(count)
        self._time = -np.inf

    def feel(self, reading: Reading, working: bool) -> f.Feeling:
        """Past the ceiling, calibration hurts at any speed, and work if it is blocked."""
        step, self._time = min(max(reading.time - self._time, 0.0), _LASTING / 2), reading.time
        effort = np.nan_to_num(reading.effort)
        strain = -effort / (self._at_work if working else self._ceiling)
        over = np.abs(strain) > np.where(self._over_for >= _LASTING, _RELEASE, 1.0)
        slow = ~(np.abs(reading.velocity) >= _STILL)
        counted = (
            np.where(np.abs(strain) > _BRIEF_BLOW, _LASTING / 2, step) if not working else step
        )
        self._over_for = (self._over_for + counted) * (over & (slow | (not working)))
        for servo, measured, load in zip(
            self._heat, reading.temperature, effort / self._full, strict=True
        ):
            heat.track_heat(servo, measured, load, step)
        flags = f.NO_DATA * ~np.isfinite(reading.effort + reading.position)
        flags |= f.HEAT * (self._heat["temperature"] >= self._heat_limit)
        lasting = np.where(self._grips & working, f.TOUCH, f.OVERLOAD | f.TOUCH)
        flags |= lasting * (self._over_for >= _LASTING)
        summary = int(np.bitwise_or.reduce(flags))
        return f.Feeling(reading.time, "calibrating", reading.position, strain, flags, summary, {})

    def complaint(self, feeling: f.Feeling) -> str:
        """Say why a calibration's motion must stop, and what would cure that."""
        names = np.array(self._names)
        if feeling.summary & f.HEAT:
            return f"{', '.join(names[feeling.flags & f.HEAT > 0])} must cool first"
        return (
            f"{', '.join(names[feeling.flags & f.OVERLOAD > 0])} passed the load ceiling; clear "
            "the space around the robot, or lower `calibration_speed` or `calibration_range`. If "
            "it touched nothing, its servos may be too weak for its weight"
        )
