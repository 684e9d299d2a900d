import math

import numpy as np
import pytest

from colbag.autonomy.messages import FALLEN
from colbag.pain import feeling as f
from colbag.robots.sim.reports import HandState, LessonState, TrialResult
from colbag.web.robot.history import MAX_EVENTS, Events, Hurt
from colbag.web.robot.monitor import AFTERGLOW, SILENT, STALE, Monitor
from colbag.web.robot.status import control, describe, loading


class Watch:
    """A monitor of a healthy robot, on a clock that the test turns."""

    def __init__(self, **options):
        self.now = 100.0
        self.monitor = Monitor(["hip", "knee"], clock=lambda: self.now, **options)
        self.monitor.hear_mode("active", "")
        self.monitor.hear_sensor("ready", "")
        self.monitor.hear_thresholds({"knee": 0.5, "hip": 2.0})

    def feel(self, strain=0.0, flags=0, status="ready", after=0.01):
        self.now += after
        both = np.array([0, flags])
        self.monitor.hear_robot()
        self.monitor.hear_feeling(
            f.Feeling(self.now, status, np.zeros(2), np.array([0, strain]), both, flags, {})
        )

    @property
    def status(self):
        return describe(self.monitor)

    @property
    def headline(self):
        return self.status.headline

    @property
    def who(self):
        return control(self.monitor).who


@pytest.fixture
def watch():
    return Watch()


def test_no_pain_takes_a_fresh_sample(watch):
    assert watch.status.level == "unknown"
    watch.feel()
    assert watch.headline == "No pain"
    watch.now += STALE + 0.01
    assert watch.headline == "No fresh readings"
    watch.now += SILENT
    assert watch.headline == "The robot has stopped"
    watch.monitor.hear_robot()
    assert watch.headline == "The pain sensor has stopped"
    watch.feel()
    assert watch.headline == "No pain"
    watch.monitor.wake()
    assert watch.headline == "Listening"


def test_a_fault_is_named_and_is_neither_pain_nor_its_absence(watch):
    watch.monitor.hear_sensor("fault", "joint_states is silent")
    watch.feel(status="fault")
    status = watch.status
    assert (status.level, status.detail) == ("unknown", "joint_states is silent.")


def test_a_pause_is_no_fault_but_a_robot_that_dies_in_one_has_stopped():
    watch = Watch(simulated=True)
    watch.feel()
    watch.monitor.mode = "paused"
    watch.now += 60
    watch.monitor.hear_robot()
    watch.monitor.hear_report([])
    assert (watch.headline, watch.who) == ("Paused", "Nobody")
    watch.now += SILENT + 0.01
    assert (watch.headline, watch.who) == ("The robot has stopped", "Unknown")


def test_the_safe_state_gives_its_reason(watch):
    watch.monitor.mode, watch.monitor.mode_detail = "safe", "disabled by the user"
    watch.feel()
    assert (watch.status.detail, watch.status.calls) == ("Disabled by the user.", ["robot/enable"])


def test_a_long_start_shows_progress_and_no_fault(watch):
    monitor = Monitor(["hip"], simulated=True, clock=lambda: watch.now)
    watch.now += 100
    assert (describe(monitor).headline, describe(monitor).progress) == ("Starting", (2, 2, 100))
    monitor.hear_sensor("calibrating", f.COMPUTING)
    watch.now += 100  # the robot has not been enabled, since the adjuster still compiles
    assert (describe(monitor).headline, control(monitor).who) == ("Starting", "Nobody yet")
    assert "wait" in loading(100).next
    assert "terminal" in loading(1000).next


def test_calibration_counts_its_steps():
    watch = Watch(simulated=True)
    for step, detail in enumerate((f.COMPUTING, f.MOVING, f.COMPUTING), 1):
        watch.monitor.hear_sensor("calibrating", detail)
        watch.feel(status="calibrating", after=2)
        assert (watch.headline, watch.status.progress) == ("Calibrating", (step, 3, 2))


def test_a_calibration_that_is_disabled_while_it_plans_says_what_it_waits_for(watch):
    watch.monitor.hear_sensor("calibrating", f.COMPUTING)
    watch.monitor.hear_mode("safe", "disabled by the user")
    assert (watch.headline, watch.status.calls) == ("Calibration waits", ["robot/enable"])


def test_a_reset_and_a_fall_are_no_faults():
    watch = Watch(simulated=True)
    watch.monitor.hear_decision("fall", "it falls")
    assert watch.who == "Fall reflex"
    watch.monitor.hear_mode("safe", FALLEN)
    assert (watch.status.level, watch.headline) == ("busy", "It has fallen")
    for state in (("resetting", ""), ("safe", "just reset")):
        watch.monitor.hear_mode(*state)
        assert watch.headline == "Resetting"


def test_a_stumble_says_how_to_walk_on():
    watch = Watch(simulated=True, task="walk")
    watch.monitor.hear_decision("stumble", "a foot has hit something")
    watch.feel()
    assert (watch.who, "Let it stand" in watch.status.next) == ("Stumble reflex", True)


def test_pain_from_the_simulated_hand_is_explained():
    watch = Watch(simulated=True)
    watch.monitor.hear_hand(HandState("shoving", False, "foot", force=(5, 0, 0)))
    watch.feel(2.0, f.PAIN | f.TOUCH)
    assert "The simulated hand is shoving foot." in watch.status.detail
    assert "switch the hand off" in watch.status.next


def test_a_gentle_drag_is_a_touch_throughout():
    watch = Watch(simulated=True)
    for flags in (0, f.TOUCH, 0, 0):  # an arm that has followed feels nothing
        watch.now += AFTERGLOW
        watch.monitor.hear_hand(HandState("dragging", True, "foot", force=(0.1, 0, 0)))
        watch.feel(flags=flags)
        assert watch.headline == "Touched"
    watch.feel(after=AFTERGLOW)
    assert watch.headline == "No pain"


@pytest.mark.parametrize(
    ("outcome", "results", "advice"),
    [
        ("waiting", [], "Trial 2: drag the marked hand"),
        ("waiting", [TrialResult(1, True, True, 0.01)], "Or let it try alone."),
        ("running", [], "it goes on alone"),
        ("missed", [], "Trial 2: missed."),
    ],
)
def test_a_lesson_says_what_to_do(outcome, results, advice):
    watch = Watch(simulated=True, task="teach")
    watch.monitor.lesson = LessonState(2, outcome, False, results)
    watch.feel()
    assert advice in watch.status.next


def test_one_sample_of_pain_stays_long_enough_to_be_read(watch):
    watch.feel(-3.0, f.PAIN | f.TOUCH)
    watch.monitor.hear_decision("pain", "knee: load")
    watch.feel(after=AFTERGLOW / 2)
    watch.monitor.hear_decision("task", "no pain")
    assert (watch.headline, watch.who) == ("Pain in knee", "Pain learner")
    assert np.nanmax(watch.monitor.traces.plot(1).load) == 1.5
    watch.feel(0.5, f.TOUCH, after=AFTERGLOW)
    watch.monitor.hear_decision("task", "no pain")
    assert (watch.headline, watch.who) == ("Touched", "Task learner")
    watch.now += STALE + 0.01
    assert watch.who == "Unknown"


def test_an_outside_controller_is_not_called_a_learner():
    watch = Watch(task="external")
    watch.monitor.hear_decision("task", "no pain")
    assert watch.who == "Your controller"


def test_overload_is_plotted_against_its_own_limit(watch):
    watch.monitor.hear_report([Hurt("knee", "overload", 1.3, 1.2)])
    watch.monitor.hear_temperatures({"knee": 41.0, "hip": None})
    watch.feel(1.25, f.OVERLOAD)
    plot = watch.monitor.traces.plot(1)
    assert (plot.load[-1], plot.threshold[-1], plot.temperature[-1]) == (1.5, 1.2, 41.0)


def test_the_plot_keeps_peaks_shows_gaps_and_starts_over_when_time_does(watch):
    for strain in (0.2, 0.8, 0.2):
        watch.feel(strain, after=0.005)
    watch.feel(0.4, after=1.0)
    load = watch.monitor.traces.plot(1).load
    assert (load[-21], load[-1]) == (0.4, 0.2)
    assert np.isnan(load[-20:-1]).all()
    watch.feel(0.1, after=-5)
    assert np.isfinite(watch.monitor.traces.plot(1).load).sum() == 1


def test_reports_close_in_time_are_one_event_named_after_its_worst_joint():
    events = Events()
    events.add(0.0, [Hurt("hip", "load", 3.0, 2.0)])
    events.add(0.1, [])
    events.add(0.2, [Hurt("knee", "load", 2.0, 0.5), Hurt("hip", "load", math.nan, math.nan)])
    (event,) = events.recent
    assert (event.worst.joint, event.joints, event.seconds) == ("knee", {"hip", "knee"}, 0.2)
    for second in range(1, 50):
        events.add(second, [Hurt("hip", "load", second, 1.0)])
    assert [event.worst.load for event in events.recent] == list(range(49, 49 - MAX_EVENTS, -1))
