"""Tell touch, pain and faults from joint samples. Logs and the live sensor share this code."""

import math
from typing import NamedTuple

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats, Ints, compiled
from colbag.pain import feeling as f
from colbag.pain import load_model as lm
from colbag.pain.calibration import Calibration, JointCalibration
from colbag.pain.recording import Recording
from colbag.pain.settings import PainSettings
from colbag.robots.model import DEFAULT_SHUTDOWN_TEMPERATURE
from colbag.robots.rigid_body import Tree, empty_tree

HIGHEST_THRESHOLD = 0.3  # share of a servo's full effort
_HARMLESS = 0.05  # share of a servo's full effort
_PAIN_OVER_TOUCH = (1.25, 2.5)  # the least that can be told apart, and what is aimed for
_RELEASE = 0.6  # touch and pain end at this share of the level that began them
_RISING = 0.5
_PATTERN_RELEASE = 0.8
_SETTLING = 4 * lm.SMOOTHING_TIME  # s after a gap until the filters have caught up with a motion
_AT_REST = 0.2  # rad/s; hobby servos read up to half of this while they stand
_AMBIENT = 25.0  # °C
_COOLING = 6.0  # °C by which a joint must cool before heat stops hurting
_SUSTAINABLE = 0.5  # share of the load that would keep a servo just at its heat limit
_SLOW_SAMPLING = 0.025  # s: beyond this period, waiting for a second sample takes too long
_COVERAGE_MARGIN = 0.1  # rad and rad/s
_STALE_REPEATS = 5  # samples with one time stamp
_TIME_FAULT_SAMPLES = 10

# Rows of the table of all joints: limits first, then what the detector remembers.
(TOUCH_LEVEL, THRESHOLD, _BAND, _OVERLOAD, _MAX_EFFORT, _HEAT_LIMIT, _EASED, _GRIPPER) = range(8)
(_LOWEST, _HIGHEST, _FASTEST, _FROZEN_AFTER, _NOISY) = range(8, 13)
(EXTERNAL, TEMPERATURE, _LOAD, _EFFORT, _SAME_FOR, _SAME_SINCE, _FLAGS, _SUSPECTED) = range(13, 21)
_WHITENING = 21  # and a row for each joint from here on
# Scalars.
(_PAPER, _PERIOD, _HEATING, _THERMAL_TIME, _LAST_TIME, _REPEATS, _BAD_TIME_LEFT) = range(7)
_PATTERN_FELT, _SETTLING_LEFT = 7, 8


class Verdicts(NamedTuple):
    """For each sample and joint: flags from ``colbag.pain.feeling``, and the loads behind them."""

    flags: Ints
    strain: Floats
    external: Floats


def thresholds(calibration: Calibration, settings: PainSettings) -> Floats:
    """Return each joint's pain threshold."""
    threshold = calibration.column("mean") + 3 * calibration.column("deviation")  # eq. 2
    if settings.method == "paper":
        return threshold
    touch, full = calibration.column("touch"), calibration.column("max_effort", np.inf)
    least, wanted = (factor * touch for factor in _PAIN_OVER_TOUCH)
    if numb := list(np.array(calibration.names)[least >= settings.overload_limit * full]):
        raise ColbagError(
            f"the load readings of {', '.join(numb)} are too noisy to feel anything below the "
            "overload limit; check the effort's unit, and calibrate with nothing touching the robot"
        )
    cap = min(HIGHEST_THRESHOLD, settings.overload_limit) * full
    # A joint that gravity never loads, such as a waist, would otherwise hurt at a caress. The
    # other joints bound this floor where a URDF's effort limits are fanciful.
    harmless = np.minimum(_HARMLESS * full, np.quantile(threshold, 0.75)) * np.isfinite(full)
    threshold = np.minimum(np.maximum.reduce([threshold, wanted, harmless]), cap)
    limited = (calibration.column("gripper") > 0) & np.isfinite(full)
    return np.asarray(np.maximum(np.where(limited, settings.grip_limit * full, threshold), least))


class Detector:
    """Judges samples in order, and remembers what it needs between calls."""

    def __init__(self, calibration: Calibration, settings: PainSettings | None = None) -> None:
        settings = settings or PainSettings()
        self.calibration = calibration
        self.joints = calibration.names
        self.model = calibration.load_model()
        self.motion = lm.new_motion(len(self.joints))
        self._work = self.model.tree.workspace()
        self._table = table = np.zeros((_WHITENING + len(self.joints), len(self.joints)))
        table[_WHITENING:] = calibration.whitening
        column = calibration.column
        table[TOUCH_LEVEL], table[_BAND] = column("touch"), column("noise_band")
        table[THRESHOLD], table[_GRIPPER] = thresholds(calibration, settings), column("gripper")
        at_rest = table[TOUCH_LEVEL] + lm.stiction(self.model)
        table[TOUCH_LEVEL] = np.clip(_RELEASE * table[THRESHOLD], table[TOUCH_LEVEL], at_rest)
        table[_MAX_EFFORT] = column("max_effort", np.inf)
        table[_OVERLOAD] = settings.overload_limit * table[_MAX_EFFORT]
        shutdown = column("max_temperature", DEFAULT_SHUTDOWN_TEMPERATURE)
        table[_HEAT_LIMIT] = shutdown - settings.heat_margin
        bearable = np.sqrt(np.maximum(table[_HEAT_LIMIT] - _AMBIENT, 1) / settings.stall_heating)
        eased = _SUSTAINABLE * bearable * table[_MAX_EFFORT]
        table[_EASED] = np.where(np.isfinite(eased), eased, table[THRESHOLD])
        table[_LOWEST], table[_HIGHEST] = column("lowest"), column("highest")
        table[_FASTEST] = column("fastest")
        table[_FROZEN_AFTER] = np.maximum(1.0, 20 * column("longest_repeat"))
        table[_NOISY] = column("longest_repeat") <= 0.1
        table[TEMPERATURE] = _AMBIENT
        constants = [settings.method == "paper", calibration.period, settings.stall_heating]
        self._scalars = np.array([*constants, settings.thermal_time, -np.inf, 0, 0, 0, 0])

    @property
    def threshold(self) -> Floats:
        return np.array(self._table[THRESHOLD])

    @property
    def touch_level(self) -> Floats:
        return np.array(self._table[TOUCH_LEVEL])

    @property
    def external(self) -> Floats:
        """The torque that the surroundings put on each joint, at the last sample."""
        return np.array(self._table[EXTERNAL])

    @property
    def temperature(self) -> Floats:
        """Measured, or else predicted from the load so far."""
        return np.array(self._table[TEMPERATURE])

    def limit(self, joint: int, flags: int) -> float:
        """Return the load that a strain of 1 stands for, in a joint with these flags."""
        return float(self._table[_limit_row(flags), joint])

    def excuse_repeats(self) -> None:
        """Do not count the time so far against a constant effort, unless it is frozen already."""
        same_for = self._table[_SAME_FOR]
        same_for[same_for <= self._table[_FROZEN_AFTER]] = 0.0

    def step(
        self, time: float, position: Floats, velocity: Floats, effort: Floats, temperature: Floats
    ) -> tuple[Ints, Floats, int]:
        """Judge one sample: return each joint's flags and strain, and all flags together."""
        flags, strain = np.empty(len(effort), np.int64), np.empty(len(effort))
        # Plain arrays, since Numba takes several times longer to unpack a named tuple.
        summary = _judge(
            *self.model.tree,
            *self.model[1:],
            self._work,
            self.motion,
            self._table,
            self._scalars,
            time,
            position,
            velocity,
            effort,
            temperature,
            flags,
            strain,
        )
        return flags, strain, summary

    def process(self, recording: Recording) -> Verdicts:
        """Judge a block of samples. Columns come back in the calibration's order of joints."""
        if missing := [name for name in self.joints if name not in recording.joints]:
            raise ColbagError(f"the calibrated joints {', '.join(missing)} are not in the log")
        order = [recording.joints.index(name) for name in self.joints]
        signals = (recording.position, recording.velocity, recording.effort, recording.temperature)
        position, velocity, effort, temperature = (s.take(order, axis=1) for s in signals)
        verdicts = Verdicts(np.empty(effort.shape, np.int64), *np.empty((2, *effort.shape)))
        state = (self._work, self.motion, self._table, self._scalars)
        samples = (np.array(recording.time), position, velocity, effort, temperature)
        _judge_all(self.model, state, samples, verdicts)
        return verdicts


@compiled
def _judge_all(
    model: lm.LoadModel,
    state: tuple[Floats, Floats, Floats, Floats],
    samples: tuple[Floats, Floats, Floats, Floats, Floats],
    out: Verdicts,
) -> None:
    terms = (model.tree.links, model.tree.geometry, model.tree.inertial, model.own, model.pose)
    time, position, velocity, effort, temperature = samples
    for k in range(len(time)):
        sample = (time[k], position[k], velocity[k], effort[k], temperature[k])
        _judge(*terms, *state, *sample, out.flags[k], out.strain[k])
        for j in range(effort.shape[1]):
            out.external[k, j] = state[2][EXTERNAL, j]


@compiled
def _judge(
    links: Ints,
    geometry: Floats,
    inertial: Floats,
    own: Floats,
    pose: Floats,
    work: Floats,
    motion: Floats,
    table: Floats,
    scalars: Floats,
    time: float,
    position: Floats,
    velocity: Floats,
    effort: Floats,
    temperature: Floats,
    flags: Ints,
    strain: Floats,
) -> int:
    period = scalars[_PERIOD]
    step, time_fault = _keep_time(scalars, time)
    gap = lm.is_gap(step, period)
    gain = lm.smoothing_gain(step, period)
    lm.observe(motion, position, velocity, math.inf if gap else step)
    settling = _is_settling(scalars, motion[lm.VELOCITY], gap, step)
    residual = np.empty((1, len(effort)))
    model = lm.LoadModel(Tree(links, geometry, inertial), own, pose)
    lm.unexplained(model, work, motion, effort, np.empty(len(pose)), residual)
    summary = 0
    for j in range(len(effort)):
        found = time_fault | _check_reading(table, j, position[j], velocity[j], effort[j], step)
        found |= _coverage(table, j, motion[lm.POSITION, j], motion[lm.VELOCITY, j])
        load = effort[j] if math.isfinite(effort[j]) else table[_LOAD, j]
        last = 0.0 if gap else table[EXTERNAL, j]
        table[EXTERNAL, j] = lm.smooth(last, residual[0, j], gain, table[_BAND, j])
        table[_LOAD, j] = lm.smooth(table[_LOAD, j], load, gain, table[_BAND, j])
        _track_heat(table, j, scalars, temperature[j], min(step, 5 * period))

        # It hurts when two samples running say so: one alone may be a glitch. For a touch, it is
        # enough that the sample before was well on the way.
        rising = abs(last) > _RISING * table[TOUCH_LEVEL, j]
        before, suspected = int(table[_FLAGS, j]), _suspect(table, j)
        confirmed = int(table[_SUSPECTED, j]) if period <= _SLOW_SAMPLING else suspected
        felt = suspected & (before | confirmed | f.TOUCH * rising)
        if settling and not (before & f.TOUCH or felt & f.PAIN or table[_GRIPPER, j]):
            felt &= ~f.TOUCH
        table[_FLAGS, j], table[_SUSPECTED, j] = felt, suspected
        if scalars[_PAPER]:
            strain[j] = -load / table[THRESHOLD, j]
            felt = (felt & f.TOUCH) | f.PAIN * (abs(load) > table[THRESHOLD, j])  # eq. 1
        else:
            strain[j] = _strain(table, j, felt)
        flags[j] = found | felt
        summary |= flags[j]  # eq. 3
    if summary & f.HURT:  # the reflex has to know every loaded joint
        scalars[_SETTLING_LEFT] = 0.0
    touched = -1 if settling or summary & f.TOUCH else _touch_in_pattern(table, scalars)
    if touched >= 0:
        flags[touched] |= f.TOUCH
        summary |= f.TOUCH
    scalars[_PATTERN_FELT] = summary & f.TOUCH
    return summary


@compiled
def _is_settling(scalars: Floats, speeds: Floats, gap: bool, step: float) -> bool:
    """Return whether a motion's acceleration is not known yet, so that it may pass for a touch."""
    scalars[_SETTLING_LEFT] = _SETTLING if gap else scalars[_SETTLING_LEFT] - step
    if scalars[_SETTLING_LEFT] > 0 and not gap:
        moving = False
        for speed in speeds:
            moving |= abs(speed) > _AT_REST
        scalars[_SETTLING_LEFT] *= moving
    return bool(scalars[_SETTLING_LEFT] > 0)


@compiled
def _touch_in_pattern(table: Floats, scalars: Floats) -> int:
    """Return the most loaded joint if all joints together show a touch, and otherwise -1."""
    count = table.shape[1]
    squared, most, worst = 0.0, 0.0, -1
    for j in range(count):
        component = 0.0
        for k in range(count):
            component += table[_WHITENING + j, k] * table[EXTERNAL, k]
        squared += component**2
        if abs(table[EXTERNAL, j]) / table[TOUCH_LEVEL, j] > most:
            most, worst = abs(table[EXTERNAL, j]) / table[TOUCH_LEVEL, j], j
    return worst if math.sqrt(squared) > (_PATTERN_RELEASE if scalars[_PATTERN_FELT] else 1) else -1


@compiled
def _keep_time(scalars: Floats, time: float) -> tuple[float, int]:
    """Return the time since the last sample, and whether the clock is at fault."""
    step = time - scalars[_LAST_TIME]
    scalars[_REPEATS] = scalars[_REPEATS] + 1 if step == 0 else 0
    scalars[_BAD_TIME_LEFT] -= 1
    if not step >= 0 or scalars[_REPEATS] >= _STALE_REPEATS:
        scalars[_BAD_TIME_LEFT] = _TIME_FAULT_SAMPLES
    if math.isfinite(time):
        scalars[_LAST_TIME] = time
    # Stamps bunch up when a driver stamps on arrival; the servos were not sampled that fast.
    step = max(step, scalars[_PERIOD] / 2) if step >= 0 else math.inf
    return step, f.BAD_TIME * (scalars[_BAD_TIME_LEFT] > 0)


@compiled
def _check_reading(
    table: Floats, j: int, position: float, velocity: float, effort: float, step: float
) -> int:
    lacks_position = math.isfinite(table[_LOWEST, j]) and not math.isfinite(position)
    lacks_speed = not (math.isfinite(position) or math.isfinite(velocity))
    if not math.isfinite(effort) or lacks_position or (lacks_speed and table[_FASTEST, j] > 0):
        return f.NO_DATA
    if effort != table[_EFFORT, j] or step > table[_FROZEN_AFTER, j]:
        table[_EFFORT, j], table[_SAME_FOR, j], table[_SAME_SINCE, j] = effort, 0.0, position
        return 0
    table[_SAME_FOR, j] += step
    # A coarse sensor may well repeat itself at rest, but not while its joint travels.
    should_vary = table[_NOISY, j] > 0 or abs(position - table[_SAME_SINCE, j]) > 0.5
    return f.FROZEN if should_vary and table[_SAME_FOR, j] > table[_FROZEN_AFTER, j] else 0


@compiled
def _coverage(table: Floats, j: int, position: float, speed: float) -> int:
    beyond = max(table[_LOWEST, j] - position, position - table[_HIGHEST, j])
    faster = abs(speed) - 1.2 * table[_FASTEST, j]
    return f.UNCOVERED if beyond > _COVERAGE_MARGIN or faster > _COVERAGE_MARGIN else 0


@compiled
def _track_heat(table: Floats, j: int, scalars: Floats, measured: float, step: float) -> None:
    if math.isfinite(measured):
        table[TEMPERATURE, j] = measured
    else:  # copper loss grows with the square of the torque
        steady = _AMBIENT + scalars[_HEATING] * (table[_LOAD, j] / table[_MAX_EFFORT, j]) ** 2
        table[TEMPERATURE, j] += (steady - table[TEMPERATURE, j]) * step / scalars[_THERMAL_TIME]


@compiled
def _suspect(table: Floats, j: int) -> int:
    """Return the levels that this sample is past. A level that was reached sinks a little."""
    before, external = int(table[_FLAGS, j]), abs(table[EXTERNAL, j])
    touch = table[TOUCH_LEVEL, j] * (_RELEASE if before & f.TOUCH else 1.0)
    pain = table[THRESHOLD, j] * (_RELEASE if before & f.PAIN else 1.0)
    overload = table[_OVERLOAD, j] * (_RELEASE if before & f.OVERLOAD else 1.0)
    heat = table[_HEAT_LIMIT, j] - (_COOLING if before & f.HEAT else 0.0)
    flags: int = f.TOUCH * (external > touch) | f.HEAT * (table[TEMPERATURE, j] >= heat)
    if not table[_GRIPPER, j]:  # gripping is a gripper's job; the adjuster limits its force
        flags |= f.PAIN * (external > pain) | f.OVERLOAD * (abs(table[_LOAD, j]) > overload)
    return flags


@compiled
def _limit_row(flags: int) -> int:
    if flags & f.PAIN or not flags & f.HURT:
        return THRESHOLD
    return _EASED if flags & f.HEAT else _OVERLOAD


@compiled
def _strain(table: Floats, j: int, flags: int) -> float:
    """Return the load that hurts, in units of its limit. Heat and overload know no excuses."""
    row = _limit_row(flags)
    load: float = table[EXTERNAL, j] if row == THRESHOLD else -table[_LOAD, j]
    return load / float(table[row, j])


def warm_up() -> None:
    """Judge a sample of a made-up joint, which compiles or loads the inner loop."""
    joint = JointCalibration("", 1.0, 1.0, 1.0, 1.0, 1.0, None, None, None, None, None, False)
    own, tree = [[0.0]] * lm.OWN_TERMS, (table.tolist() for table in empty_tree())
    detector = Detector(Calibration("", 1.0, [joint], [[1.0]], own, [], *tree))
    detector.step(0.0, *np.zeros((4, 1)))
    detector.limit(0, 0)
