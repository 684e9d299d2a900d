"""Tell touch, pain and faults from joint samples. Logs and the live sensor share this code."""

from collections.abc import Callable

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats, Ints
from colbag.pain import judging, levels, payload
from colbag.pain import load_model as lm
from colbag.pain import motion as m
from colbag.pain.calibration import Calibration, JointCalibration
from colbag.pain.detector_state import State, new_state, pack
from colbag.pain.feeling import Posture
from colbag.pain.recording import Recording
from colbag.pain.settings import PainSettings
from colbag.pain.stages import Verdicts, judge_all, judge_live
from colbag.pain.stance import HELD_UP_AFTER
from colbag.robots.model import DEFAULT_SHUTDOWN_TEMPERATURE
from colbag.robots.rigid_body import Vector, empty_tree


class Detector:
    """Judges samples in order, and remembers what it needs between calls."""

    def __init__(self, calibration: Calibration, settings: PainSettings | None = None) -> None:
        self.calibration, self.joints = calibration, calibration.names
        self._use(new_state(calibration, calibration.load_model()))
        self.configure(settings or PainSettings())

    def _use(self, state: State) -> None:
        self._state, self._stance = state, state.stance[0]
        self._packed = pack(state)

    def configure(self, settings: PainSettings) -> None:
        """Take other settings, from the next sample on. If they are refused, nothing changes."""
        calibration, state, joints = self.calibration, self._state, self._state.verdicts
        joints["threshold"] = threshold = levels.thresholds(calibration, settings)
        joints["ceiling"] = levels.ceilings(calibration, settings)
        joints["touch_level"], joints["pain_level"] = joints["touch_at_rest"], threshold
        joints["overload"] = settings.overload_limit * joints["full_effort"]
        shutdown = calibration.column("max_temperature", DEFAULT_SHUTDOWN_TEMPERATURE)
        joints["heat_limit"] = shutdown - settings.heat_margin
        joints["bearable"] = levels.bearable_loads(calibration, settings, joints["heat_limit"])
        state.heat["stall_heating"] = settings.stall_heating
        state.heat["thermal_time"] = settings.thermal_time
        state.hands["heaviest"] = [settings.payload_limit * h.strength for h in calibration.hands]
        state.robot["follows_paper"], self.settings = settings.method == "paper", settings

    def restart(self) -> None:
        """Forget all samples, as when a clock starts afresh. Heat and a declared payload stay."""
        self._use(new_state(self.calibration, self.model)._replace(heat=self._state.heat))
        self.configure(self.settings)

    @property
    def model(self) -> lm.LoadModel:
        return self._state.model

    @model.setter
    def model(self, model: lm.LoadModel) -> None:
        self._use(self._state._replace(model=model))

    @property
    def threshold(self) -> Floats:
        """At rest, as is ``touch_level``. Doubt raises both in motion."""
        return np.array(self._state.verdicts["threshold"])

    @property
    def touch_level(self) -> Floats:
        return np.array(self._state.verdicts["touch_at_rest"])

    @property
    def friction(self) -> Floats:
        """Each joint's dry friction, as calibration found it."""
        return np.array(self.model.own[m.DRY])

    @property
    def external(self) -> Floats:
        """The torque that the surroundings put on each joint, at the last sample."""
        return np.asarray(self._state.verdicts["external"] * self._state.robot["belief"])

    @property
    def temperature(self) -> Floats:
        """Measured, or else predicted from the load so far."""
        return np.array(self._state.heat["temperature"])

    @property
    def payloads(self) -> list[float]:
        """The kg in each of the calibration's hands."""
        return [float(mass) for mass in self._state.hands["mean_mass"]]

    @property
    def lifted_feet(self) -> list[int]:
        return [foot for foot, lifted in enumerate(self._state.feet["lifted"].tolist()) if lifted]

    @property
    def posture(self) -> Posture:
        """As far as the joints tell. A push on an arm may unload the knees too."""
        if self._stance["stepping_for"]:
            return "stepping"
        lifted = self._stance["unloaded_for"] > HELD_UP_AFTER
        return "held up" if lifted and not self._state.robot["was_touched"] else "standing"

    def orient(self, up: Vector | None, off_feet: Posture | None) -> None:
        """Hear from an IMU which way is up for the root, and if the robot is off its feet, how."""
        stance = self._stance
        stance["up"], stance["off_feet"] = up or np.nan, off_feet is not None
        stance["grounded"] = off_feet in ("falling", "lying")

    def loads(self) -> Floats:
        """Return rows of ``Feeling.external`` and ``Feeling.weight``, at the last sample."""
        return self._state.loads.copy()

    def weight_of(self, payloads: bool = True) -> Callable[[Floats], Floats]:
        """Return a function from a pose to the torques that hold it."""
        model, hands = self.model, self._state.hands[: None if payloads else 0].copy()
        work = model.tree.workspace()

        def torques(position: Floats) -> Floats:
            needed = np.empty(len(position))
            payload.weight_of(model, hands, work, position, needed)
            return needed

        return torques

    def limit(self, joint: int, flags: int) -> float:
        """Return the load that a strain of 1 stands for, in a joint with these flags."""
        return judging.limit_in_force(self._state.verdicts[joint], flags)

    def excuse_repeats(self) -> None:
        """Do not count the time so far against a constant effort, unless it is frozen already."""
        checks = self._state.checks
        checks["same_for"][checks["same_for"] <= checks["frozen_after"]] = 0.0

    def step(
        self, time: float, position: Floats, velocity: Floats, effort: Floats, temperature: Floats
    ) -> tuple[Ints, Floats, int]:
        """Judge one sample: return each joint's flags and strain, and all flags together."""
        flags, strain = np.empty(len(effort), np.int64), np.empty(len(effort))
        sample = time, position, velocity, effort, temperature
        return flags, strain, judge_live(self._packed, sample, flags, strain)

    def process(self, recording: Recording) -> Verdicts:
        """Judge a block of samples. Columns come back in the calibration's order of joints."""
        if missing := [name for name in self.joints if name not in recording.joints]:
            raise ColbagError(f"the calibrated joints {', '.join(missing)} are not in the log")
        order = [recording.joints.index(name) for name in self.joints]
        signals = (recording.position, recording.velocity, recording.effort, recording.temperature)
        position, velocity, effort, temperature = (s.take(order, axis=1) for s in signals)
        verdicts = Verdicts(np.empty(effort.shape, np.int64), *np.empty((2, *effort.shape)))
        samples = (np.array(recording.time), position, velocity, effort, temperature)
        judge_all(self._packed, samples, verdicts)
        return verdicts


def warm_up() -> None:
    """Judge a sample of a made-up joint, which compiles or loads the inner loop."""
    joint = JointCalibration("", 1.0, 1.0, 1.0, 1.0, 1.0, None, None, None, None, None, False)
    tree = (table.tolist() for table in empty_tree())
    detector = Detector(Calibration("", 1.0, [joint], [[1.0]], [[0.0]], [], *tree))
    detector.step(0.0, *np.zeros((4, 1)))
    detector.limit(0, 0)
