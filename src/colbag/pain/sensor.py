"""The pain sensor: it owns calibration, and then turns each reading into a feeling."""

import logging
import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Floats, Ints
from colbag.pain import feeling as f
from colbag.pain import levels
from colbag.pain.assembly import warm_up as warm_up_assembly
from colbag.pain.calibrating import calibrate, calibrate_from_work
from colbag.pain.calibration import Calibration, in_order, with_limbs
from colbag.pain.calibration_run import WATCHED_SECONDS, CalibrationRun, Fit
from colbag.pain.crude import CrudeSense
from colbag.pain.detector import Detector
from colbag.pain.detector import warm_up as warm_up_detector
from colbag.pain.energy import Rest
from colbag.pain.payload import with_payload
from colbag.pain.posture import PostureSense
from colbag.pain.recording import Recording, record
from colbag.pain.settings import PainSettings
from colbag.robots.anatomy import Anatomy
from colbag.robots.checks import PositionScreen, describe_faults
from colbag.robots.interface import Reading
from colbag.robots.kinematics import Kinematics
from colbag.robots.kinematics import warm_up as warm_up_kinematics

_REZERO_SAMPLES = 30
_REZERO_DRIFT = 0.02  # rad that a joint may move meanwhile

_log = logging.getLogger(__name__)


class PainSensor:
    """With a ``background`` executor, planning and fitting do not hold up the samples."""

    def __init__(
        self,
        anatomy: Anatomy,
        settings: PainSettings | None = None,
        calibration: Calibration | None = None,
        *,
        robot: str = "",
        background: Executor | None = None,
    ) -> None:
        self.anatomy = anatomy
        self.detector: Detector | None = None
        self.configure(settings or PainSettings())
        self.status: f.Status = "calibrating"
        self.detail = f.UNCALIBRATED
        self.may_move = True
        """While this is false the robot obeys nobody, and the random motion waits."""
        self.may_be_limp = False
        """While this is true the servos may have no torque, and so report a constant effort."""
        self.fit: Fit = calibrate_from_work
        """Turns watched work into a calibration, in the background. It may refuse them."""
        self.after_fit: Callable[[], None] = lambda: None
        """Runs in the background, before a new calibration is used."""
        self._robot, self._background = robot, background
        self._kinematics, self._rest = Kinematics(anatomy), Rest(anatomy, background)
        self._positions = PositionScreen(anatomy.joints)
        self._posture = PostureSense(anatomy) if anatomy.feet else None
        self._arm_of = np.full(len(anatomy.rest), -1)
        for index, arm in enumerate(anatomy.arms):
            self._arm_of[arm.joints] = index
        self._recent: deque[Reading] = deque(maxlen=_REZERO_SAMPLES)
        self._run: CalibrationRun | None = None
        self._failure = ""
        if calibration:
            self.use(calibration)

    def configure(self, settings: PainSettings) -> None:
        """Take other settings, from the next sample on. If they are refused, nothing changes."""
        settings.sensitivities(self.anatomy.joints.names)
        if self.detector:
            self.detector.configure(settings)
        self.settings, self._crude = settings, CrudeSense(self.anatomy, settings)

    def use(self, calibration: Calibration) -> None:
        """Feel by a calibration, which may have been made from logs."""
        if sorted(calibration.names) != sorted(names := self.anatomy.joints.names):
            raise ColbagError(
                f"the calibration has the joints {', '.join(calibration.names)}, "
                f"and the robot {', '.join(names)}"
            )
        self.detector = Detector(
            with_limbs(in_order(calibration, names), self.anatomy), self.settings
        )
        self._run, self.status, self.detail = None, "ready", ""

    @property
    def target(self) -> Floats | None:
        """The pose that calibration asks for."""
        return self._run.target if self._run else None

    def start_calibration(self, moving: bool = True) -> None:
        """Forget the calibration, and learn anew: by a random motion, or from the robot's work."""
        self.detector, self._failure = None, ""
        learn = calibrate if moving else self.fit

        def fit(recordings: list[Recording], anatomy: Anatomy, robot: str) -> Calibration:
            calibration = learn(recordings, anatomy, robot)
            self.after_fit()
            return calibration

        self._run = CalibrationRun(
            self.anatomy, self.settings, self._robot, self._background, moving, fit
        )
        self.status, self.detail = "calibrating", f.COMPUTING

    def abandon_calibration(self, reason: str) -> None:
        self._run, self._failure = None, f"{f.ABANDONED}: {reason}"

    def acknowledge(self) -> None:
        """Stop reporting an abandoned calibration as a fault, which keeps hardware disabled."""
        self._failure = ""

    def feel(self, reading: Reading) -> f.Feeling:
        """Judge one reading."""
        detector, reading = self.detector, self._positions.screen(reading)
        if detector is None:
            return self._feel_uncalibrated(reading)
        self._recent.append(reading)
        if self.may_be_limp:
            detector.excuse_repeats()
        posture = self._posture if self.settings.method == "default" else None
        if posture:
            posture.prepare(reading, detector)
        flags, strain, summary = detector.step(
            reading.time, reading.position, reading.velocity, reading.effort, reading.temperature
        )
        feeling = f.Feeling(reading.time, "ready", reading.position, strain, flags, summary, {})
        feeling.external, feeling.weight = detector.loads()
        if posture:
            posture.tell(feeling, detector)
        self.detail = ""
        if summary & f.FAULT or reading.faults:
            feeling.status, self.detail = "fault", self._name(flags & f.FAULT, reading.faults)
        elif self.settings.method == "default":
            feeling.rest = self._rest.update(feeling, reading.effort, detector, self.may_move)
            self.detail = (posture and posture.news) or self._rest.news
            if summary & f.STUCK_THERMOMETER and not self.detail:
                self.detail = self._name(flags & f.STUCK_THERMOMETER, {})
        guided = self.settings.method == "paper" or not summary & f.HURT
        if summary & f.TOUCH and guided and feeling.status == "ready":
            external = detector.external
            for arm in set(self._arm_of[flags & f.TOUCH > 0].tolist()) - {-1}:
                limb = self.anatomy.arms[arm]
                feeling.touches[arm] = self._kinematics.force(reading.position, limb, external)
        self.status = feeling.status
        return feeling

    def _name(self, flags: Ints, faults: dict[str, str]) -> str:
        flagged = zip(self.anatomy.joints.names, flags, strict=True)
        return describe_faults({name: f.explain(flag) for name, flag in flagged if flag} | faults)

    def _feel_uncalibrated(self, reading: Reading) -> f.Feeling:
        run = self._run
        watching = run is not None and not run.moves
        feeling = self._crude.feel(reading, working=watching)
        fault = ""
        if feeling.summary & f.FAULT or reading.faults:
            fault = self._name(feeling.flags & f.FAULT, reading.faults)
        if run and run.moves and feeling.summary & f.HURT:
            self.abandon_calibration(self._crude.complaint(feeling))
        elif run and not (fault or feeling.summary & f.HURT):
            self._advance(run, reading)
        self.status = "fault" if fault or self._failure else "ready" if watching else "calibrating"
        self.detail = fault or self._failure or self._doing(run)
        feeling.status = self.status
        return feeling

    def _advance(self, run: CalibrationRun, reading: Reading) -> None:
        try:
            if calibration := run.add(reading, self.may_move):
                self.use(calibration)
        except ColbagError as error:
            if run.moves:
                self.abandon_calibration(str(error))
            else:  # the work goes on, under the crude sense
                self.start_calibration(moving=False)
                _log.warning("That minute of work cannot be learned from: %s", error)

    def _doing(self, run: CalibrationRun | None) -> str:
        if run is None:
            return f.UNCALIBRATED
        if not run.collecting:
            return f.COMPUTING
        done = 10 * math.floor(10 * run.seconds / WATCHED_SECONDS)
        return f.MOVING if run.moves else f"{f.WATCHING}: {done}%"

    def sensitivity_at_hand(self) -> str:
        """Say what force on each resting hand is felt, and what force hurts."""
        detector = self._ready_detector()
        pose = self._recent[-1].position if self._recent else self.anatomy.rest
        touch, pain = (
            levels.forces_at_hand(self.anatomy, pose, torques)
            for torques in (detector.touch_level, detector.threshold)
        )
        if not touch:
            return f"pain starts at {detector.threshold.min():.2g} Nm or more"
        return "; ".join(
            f"{k} feels {touch[k]:.2g} N and hurts from {pain[k]:.2g} N" for k in touch
        )

    def _ready_detector(self) -> Detector:
        if self.detector is None or self.status == "fault":
            raise ColbagError(f"the sensor is not ready: {self.detail}")
        return self.detector

    def rest(self) -> str:
        """Send the robot to a nearby pose that is cheap to hold."""
        self._ready_detector()
        if not self.may_move or self.settings.method == "paper":
            raise ColbagError("only an enabled robot rests, and only under the default method")
        self._rest.ask()
        return "looking for a pose that is cheap to hold; pain/status tells the outcome"

    def rezero(self) -> str:
        """Accept the present, steady load as the robot's own, until the sensor restarts."""
        detector = self._ready_detector()
        recent = record(self.anatomy.joints.names, self._recent)
        if len(self._recent) < _REZERO_SAMPLES or np.ptp(recent.position, 0).max() > _REZERO_DRIFT:
            raise ColbagError("the robot is moving; let it come to rest, then try again")
        if not np.isfinite(recent.effort).all():
            raise ColbagError("some of the last readings were missing; try again")
        position = recent.position[-1]
        external = detector.weight_of(payloads=False)(position) - recent.effort.mean(axis=0)
        detector.model, masses = with_payload(
            detector.model, self.anatomy, position, external, detector.touch_level
        )
        arms = zip(self.anatomy.arms, masses, strict=True)
        return "re-zeroed" + "".join(f"; {mass:+.3f} kg at {arm.link}" for arm, mass in arms)


def warm_up(detector: bool = True) -> None:
    """Compile or load the inner loops now, so that no sample has to wait for them."""
    warm_up_assembly()
    if detector:
        warm_up_detector()
    warm_up_kinematics()
