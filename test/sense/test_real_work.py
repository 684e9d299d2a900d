"""The sense of pain on the SO-101 at work, and what could spoil or numb it."""

import logging
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.trials import SO101, readings_of

from colbag.autonomy.guard import Guard, GuardedRobot, calibrate_by_moving
from colbag.errors import ColbagError
from colbag.experiments.trials import arm
from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import Scenario, perform
from colbag.experiments.trials.teleoperation import teleoperate
from colbag.pain import feeling as f
from colbag.pain.calibrating import calibrate, calibrate_from_work
from colbag.pain.detector import Detector
from colbag.pain.levels import forces_at_hand, thresholds
from colbag.pain.recording import Recording, record
from colbag.pain.sensor import PainSensor
from colbag.pain.settings import PainSettings
from colbag.robots.anatomy import find_anatomy
from colbag.robots.model import GRAVITY, load_model, parse_model
from colbag.robots.sim.hand import wait
from colbag.robots.sim.servo_specs import STS3215, STS3215_12V
from colbag.robots.simulated import SimulatedRobot

NAMES = SO101.anatomy.joints.names
SERVOS = {"5 V": replace(STS3215, volts=5.0, p_gain=16), "7.4 V": STS3215, "12 V": STS3215_12V}


@pytest.fixture(scope="module")
def work():
    """A minute of untouched teleoperation."""
    return record(NAMES, readings_of(SO101, lambda stage: teleoperate(stage, 60)))


def copy_of(recording):
    return Recording(NAMES, *(np.array(a) for a in list(vars(recording).values())[1:]))


def pushing(stage, force, seconds):
    hand = stage.robot.link_index["gripper_frame_link"]
    for part in np.minimum(np.arange(1, 100 * seconds) / 10, 1):
        stage.robot.push(hand, np.multiply(part, force), stage.robot.simulator.link_pose(hand)[0])
        yield


@pytest.mark.parametrize("servo", SERVOS.values(), ids=SERVOS)
def test_quick_teleoperation_does_not_hurt(servo):
    subject = Subject("so101", "mujoco", 1, servo)
    recording = record(NAMES, readings_of(subject, lambda stage: teleoperate(stage, 60)))
    felt = np.bitwise_or.reduce(Detector(subject.calibration).process(recording).flags, axis=1)
    assert not (felt & f.HURT).any()
    assert np.count_nonzero(np.diff(felt & f.TOUCH) > 0) <= 2


@pytest.mark.parametrize("force", [(0, 0, -1), (0, 0, 1), (0, 1, 0)])
def test_one_newton_on_the_resting_gripper_is_a_touch_and_no_pain(force):
    sensor = PainSensor(SO101.anatomy, calibration=SO101.calibration)
    feelings = [sensor.feel(r) for r in readings_of(SO101, lambda s: pushing(s, force, 0.6))]
    # A lift may throw the wrist across its backlash, which jolts the gears for an instant.
    assert sum(feeling.pain for feeling in feelings) <= 8 * (force[2] > 0)
    assert feelings[-1].touches[0] == pytest.approx(force, abs=0.45)


def test_a_lasting_press_is_not_explained_away():
    recording = record(NAMES, readings_of(SO101, lambda stage: pushing(stage, (0, 0, 6), 3)))
    lever = 0.3914 - 0.0692  # from the shoulder to the hand
    external = Detector(SO101.calibration).process(recording).external[-1, arm.LIFT]
    assert external == pytest.approx(-6 * lever, rel=0.1)


def test_a_weight_is_weighed_carried_and_forgotten():
    sensor, masses = PainSensor(SO101.anatomy, calibration=SO101.calibration), []
    for reading in readings_of(SO101, arm.carry, arm.above_table):
        assert not sensor.feel(reading).pain
        masses += sensor.detector.payloads
    assert np.median([mass for mass in masses if mass > 0.1]) == pytest.approx(0.3, rel=0.1)
    assert masses[-1] == 0


@pytest.mark.parametrize(("grips", "newtons"), [(False, -3.5), (True, 3.5), (True, -8)])
def test_a_hand_or_a_table_is_no_payload(grips, newtons):
    def script(stage):
        stage.robot.servos.state["outside_load"][arm.JAW] = 0.3 * grips
        yield from wait(0.5)
        yield from pushing(stage, (0, 0, newtons), 1.5)

    sensor = PainSensor(SO101.anatomy, calibration=SO101.calibration)
    assert [sensor.feel(reading) for reading in readings_of(SO101, script)][-1].pain


def test_sensitivity_divides_the_thresholds_overall_and_by_joint():
    usual = thresholds(SO101.calibration, PainSettings())
    keener = PainSettings(sensitivity=1.5, sensitivity_by_joint=("elbow_flex=0.5",))
    assert thresholds(SO101.calibration, keener)[:4] == pytest.approx(
        usual[:4] / [1.5, 1.5, 0.75, 1.5]
    )
    detector = Detector(SO101.calibration, PainSettings(sensitivity=10))
    assert (detector.threshold > detector.touch_level).all()
    with pytest.raises(ColbagError, match="no joint elbow; there are shoulder_pan"):
        detector.configure(PainSettings(sensitivity_by_joint=("elbow=2",)))
    with pytest.raises(ValueError, match="write NAME=FACTOR"):
        PainSettings(sensitivity_by_joint=("elbow_flex: 2",))


def test_it_says_in_newtons_what_it_feels():
    only_pan = np.array([0.35, *[np.inf] * 5])
    [force] = forces_at_hand(SO101.anatomy, SO101.anatomy.rest, only_pan).values()
    assert force == pytest.approx(0.35 / (0.3914 - 0.0388) / 0.5, rel=0.15)  # the median of |cos|
    said = PainSensor(SO101.anatomy, calibration=SO101.calibration).sensitivity_at_hand()
    assert said.startswith("gripper_frame_link feels 0.")


@pytest.mark.parametrize("start", ["zero", "folded", "upright"])
def test_calibration_keeps_clear_of_the_table(start):
    result = SO101.calibration_trial(arm.POSES[start])
    assert (result["peak_force"], result["failures"]) == (0, 0)


def test_a_user_can_narrow_the_calibration():
    narrow = PainSettings(calibration_seconds=10, calibration_range=0.3, calibration_speed=0.1)
    with SO101.stage() as stage:
        calibration = calibrate_by_moving(stage.robot, SO101.anatomy, narrow)
    assert np.abs([calibration.column("lowest"), calibration.column("highest")]).max() < 0.35
    assert calibration.column("fastest").max() < 0.1 * 5.2 * 1.3


@pytest.mark.parametrize("degrees", [30, 90, 180])
def test_the_direction_of_gravity_is_fitted(degrees):
    down = GRAVITY * np.array([0, np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))])
    with closing(SimulatedRobot(SO101.anatomy, 0, 0.1, engine="mujoco", gravity=down)) as robot:
        calibration = calibrate_by_moving(
            robot, SO101.anatomy, PainSettings(calibration_seconds=25)
        )
    assert calibration.geometry[0][:3] == pytest.approx(down, abs=0.6)
    assert (calibration.column("touch") < 2 * SO101.calibration.column("touch").max()).all()


def touches(recording):
    for start in range(100, len(recording.time), 500):  # a fifth of the time
        recording.effort[start : start + 100, 1:3] += 0.7


def glitches(recording):
    recording.effort[np.random.default_rng(0).random(len(recording.time)) < 0.01, 2] = 32767


def late_samples(recording):
    recording.time[:] += np.cumsum(0.06 * (np.arange(len(recording.time)) % 150 == 0))


def a_reset(recording):
    recording.time[3000:] += 1.0
    recording.position[3000:3003] = 0.0


@pytest.mark.parametrize("spoil", [touches, glitches, late_samples, a_reset])
def test_what_spoils_samples_is_left_out(work, spoil):
    spoil(spoiled := copy_of(work))
    clean, found = (calibrate([recording], SO101.anatomy) for recording in (work, spoiled))
    assert thresholds(found, PainSettings()) == pytest.approx(
        thresholds(clean, PainSettings()), 0.25
    )
    assert (found.column("touch") < 1.5 * clean.column("touch")).all()


def test_a_calibration_that_is_mostly_spoiled_is_refused_with_the_cause(work):
    late = copy_of(work)
    late.time[:] += np.cumsum(0.06 * (np.arange(len(late.time)) % 10 == 0))
    with pytest.raises(ColbagError, match="were late or near a gap"):
        calibrate([late], SO101.anatomy)
    with pytest.raises(ColbagError, match=r"with a URDF, effort must be in N·m"):
        calibrate([replace(work, effort=300 * work.effort)], SO101.anatomy)


def test_a_stall_hurts_in_any_unit():
    """PWM counts from a servo that uses its full drive, so that μ+3σ cannot be reached."""
    time = np.arange(3000) / 100
    position = np.sin(2 * time)[:, None]
    effort = np.rint(
        880 * np.sin(1.3 * position) + np.random.default_rng(0).normal(0, 5, (3000, 1))
    )
    free = Recording(("j",), time, position, 2 * np.cos(2 * time)[:, None], effort, effort * np.nan)
    detector = Detector(calibrate([free]))
    assert detector.threshold[0] > 885
    assert not (detector.process(free).flags & f.HURT).any()
    ones = np.ones((100, 1))
    stall = Recording(("j",), 30 + time[:100], -0.1 * ones, 0 * ones, 885 * ones, ones * np.nan)
    assert (detector.process(stall).flags[40:] & f.HURT).all()


def heated(thermometer, seconds, effort=0.57):
    """Return the flags of the shoulder, which holds a load while its thermometer says something."""
    [reading] = readings_of(SO101, lambda _: wait(0.01))[-1:]
    time = np.arange(0, seconds, 0.05)
    rows = (
        np.tile(row, (len(time), 1)) for row in (reading.position, reading.velocity, reading.effort)
    )
    recording = Recording(NAMES, time, *rows, np.full((len(time), 6), 33.0))
    recording.effort[:, arm.LIFT], recording.temperature[:, arm.LIFT] = -effort, thermometer(time)
    return Detector(SO101.calibration).process(recording).flags[:, arm.LIFT]


def test_a_jump_of_temperature_is_believed_only_if_it_lasts():
    assert not (heated(lambda t: np.where((t > 2) & (t < 2.4), 92, 33), 5) & f.HEAT).any()
    assert (heated(lambda t: np.where(t > 2, 62, 33), 5)[-30:] & f.HEAT).all()


def test_a_stuck_thermometer_gives_way_to_the_prediction_and_is_named():
    last = heated(lambda t: 25 + 0 * t, 400, effort=1.5)[-1]
    assert last & f.HEAT
    assert "thermometer seems stuck" in f.explain(last)


def test_a_thermometer_that_levels_off_is_not_stuck():
    flags = heated(lambda t: np.rint(25 + 20 * (1 - np.exp(-t / 3200))), 12_000, effort=0.9)
    assert not (flags & (f.HEAT | f.STUCK_THERMOMETER)).any()


def test_zeros_for_effort_and_speed_in_a_urdf_are_as_if_absent():
    urdf = load_model("so101").urdf.replace('"3.24"', '"0"').replace('"5.2"', '"0"')
    anatomy = find_anatomy(parse_model(urdf))
    with closing(SimulatedRobot(anatomy, engine="mujoco")) as robot:
        guard = Guard(anatomy, calibrate_by_moving(robot, anatomy))
        assert not any(guard.step(robot, robot.read())[0].pain for _ in wait(3))


def test_it_learns_from_the_owners_work_and_guards_against_stalls_meanwhile(caplog):
    with SO101.stage() as stage, caplog.at_level(logging.WARNING):
        guard = Guard(SO101.anatomy, None)
        guard.sensor.start_calibration(moving=False)
        robot = GuardedRobot(stage.robot, guard)
        pressing = perform(arm.SCENARIOS["pressing"], stage, robot)
        assert pressing["overload"] < SO101.trial("pressing", "none")["overload"] / 5
        assert guard.sensor.detector is None
        scenario = Scenario(lambda stage: teleoperate(stage, 70))
        stage.hurts = lambda: robot.feeling.pain
        assert perform(scenario, stage, robot)["false_pains"] == 0
    assert guard.sensor.detector.touch_level.max() < 0.25


def test_a_calibration_from_logs_may_list_the_joints_in_another_order(work):
    backwards = Recording(
        NAMES[::-1], work.time, *(a[:, ::-1].copy() for a in list(vars(work).values())[2:])
    )
    sensor = PainSensor(SO101.anatomy, calibration=calibrate([backwards], SO101.anatomy))
    expected = Detector(calibrate([work], SO101.anatomy)).process(work)
    assert (sensor.detector.process(work).flags == expected.flags).mean() > 0.999
    assert sensor.detector.threshold == pytest.approx(
        thresholds(calibrate([work], SO101.anatomy), PainSettings()), 0.02
    )


def test_a_parked_arm_is_not_frozen_after_learning_from_a_trembling_hand(work):
    parked = Recording(
        NAMES,
        np.arange(500) / 100,
        *(np.tile(a[50], (500, 1)) for a in list(vars(work).values())[2:]),
    )
    parked.velocity[:] = 0
    busy = Recording(NAMES, *(a[150:] for a in list(vars(work).values())[1:]))
    flags = Detector(calibrate_from_work([busy], SO101.anatomy)).process(parked).flags
    assert not (flags[:, :5] & f.FROZEN).any()
