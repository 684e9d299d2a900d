"""Put what has been heard of a robot into plain words: what is happening, and what to do next."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec.structs import replace

from colbag.autonomy.messages import FALLEN, Source
from colbag.pain import feeling as f
from colbag.robots.sim.reports import LessonState
from colbag.web.robot.monitor import Monitor

_CONTROLLERS: dict[Source, str] = {
    "stop": "Safe state",
    "hold": "Holding still",
    "calibration": "Calibration",
    "task": "Task learner",
    "pain": "Pain learner",
    "innate": "Innate reflex",
    "stumble": "Stumble reflex",
    "fall": "Fall reflex",
}
_TASKS = {"external": "Your controller", "walk": "Walking"}
_OVERDUE = 180.0  # s in one step of the start; compiling takes a minute on a slow computer
_LOOK = "Look at the terminal for the cause. This page resumes when it is back."
_CLEAR = "Support the robot and clear the space around it"
_STAND = "It has stumbled. Let it stand for a moment, then walk on."
_ENABLE, _CALIBRATE = "robot/enable", "pain/calibrate"


class Status(msgspec.Struct):
    level: Literal["fine", "touch", "pain", "busy", "unknown"]
    headline: str
    detail: str
    next: str
    calls: Sequence[str] = ()
    """The services that ``next`` asks for, in order. A page never calls them."""
    progress: tuple[int, int, int] | None = None
    """This step, the number of steps, and the seconds that this one has taken."""


class Control(msgspec.Struct):
    source: Source | None
    who: str
    why: str


def loading(seconds: float) -> Status:
    """The status before any robot has described itself."""
    return _starting(1, "Loading the robot.", seconds)


def _starting(step: int, detail: str, seconds: float) -> Status:
    advice = "Please wait. Only the first start is slow, since it compiles."
    if seconds > _OVERDUE:
        advice = "This takes too long. Look at the terminal: are all the nodes running?"
    return Status("busy", "Starting", detail, advice, progress=(step, 2, int(seconds)))


def describe(robot: Monitor) -> Status:
    """Say how the robot is. "No pain" takes a fresh sample from a sensor that is ready."""
    if robot.starting:
        return _starting(2, "Preparing its sense of pain and its reflex.", robot.seconds_in_step)
    if robot.robot_is_gone:
        return Status("unknown", "The robot has stopped", "Nothing is heard of it.", _LOOK)
    if robot.sensor_is_gone:
        detail = "Nothing can tell whether the robot is in pain."
        return Status("unknown", "The pain sensor has stopped", detail, _LOOK)
    return _interrupted(robot) or _unready(robot) or _felt(robot)


def _interrupted(robot: Monitor) -> Status | None:
    mode, why = robot.mode, robot.mode_detail
    if mode == "paused" and not robot.simulated:
        return Status("busy", "Enabling", "Checking the servos.", "Keep clear of the robot.")
    if mode == "paused":
        return Status("busy", "Paused", "Simulated time stands still.", "Press Resume to go on.")
    if mode == "resetting" or (robot.simulated and mode == "safe" and why in ("", "just reset")):
        return Status("busy", "Resetting", "Putting it back as it began.", "One moment.")
    if mode == "safe" and (why == "emergency stop" or "stop is latched" in why):
        detail = "The stop is latched: nothing moves the robot until it is released."
        advice, calls = _way_to_work(robot)
        calls = ["robot/release_emergency_stop", *calls]
        return Status("busy", "Emergency stop", detail, advice, calls)
    if mode == "safe" and robot.simulated and why == FALLEN:
        advice = "The simulation stands it up again in a moment."
        return Status("busy", "It has fallen", "It lies still.", advice)
    return None


def _way_to_work(robot: Monitor) -> tuple[str, list[str]]:
    """Return how real servos get from their present state to work."""
    enable = [] if robot.mode == "active" else [_ENABLE]
    abandoned = robot.sensor_detail.startswith(f.ABANDONED)
    if not (abandoned or robot.sensor_detail == f.UNCALIBRATED):
        return "When it is safe to move, run these in a terminal, or restart with --enable:", enable
    # The sensor's fault bars enabling, until a first call has acknowledged it.
    calls = [*[_CALIBRATE] * (abandoned and bool(enable)), *enable, _CALIBRATE]
    how = "Run these in a terminal, or restart with --enable --calibrate:"
    return f"{_CLEAR}, since it will move at random. {how}", calls


def _unready(robot: Monitor) -> Status | None:
    why = robot.sensor_detail
    if why.startswith(f.ABANDONED):
        advice, calls = ("Press Recalibrate.", []) if robot.simulated else _way_to_work(robot)
        cause = _sentence(why.removeprefix(f"{f.ABANDONED}: "))
        return Status("busy", "Calibration was stopped", cause, advice, calls)
    if robot.sensor == "fault":
        advice = "Press Reset." if robot.simulated else "Remove the cause, and it feels again."
        return Status("unknown", "The pain sensor has a fault", _sentence(why), advice)
    if robot.sensor != "calibrating" or robot.hurting():
        return None
    if why == f.UNCALIBRATED:
        detail = "It cannot feel pain until it has learned its normal loads."
        return Status("busy", "Not calibrated", detail, *_way_to_work(robot))
    if robot.mode == "safe" and not (robot.simulated or robot.has_moved):
        advice = f"{_CLEAR}, since it will move at random. Then run this in a terminal:"
        return Status("busy", "Calibration waits", _sentence(robot.mode_detail), advice, [_ENABLE])
    step, detail = 1, "Planning a random motion."
    if why == f.MOVING:
        step, detail = 2, "Moving at random, to learn its normal loads."
    elif robot.has_moved:
        step, detail = 3, "Working out from what load each joint hurts."
    advice = "Please wait. " if robot.simulated else "Let nothing touch the robot. "
    advice += "The result is stored, so this is done once."
    return Status(
        "busy", "Calibrating", detail, advice, progress=(step, 3, int(robot.seconds_in_step))
    )


def _felt(robot: Monitor) -> Status:
    if robot.feeling is None:
        return Status("unknown", "Listening", "No sample has come yet.", "One moment.")
    if not robot.feels:
        detail = "The computer may be busy."
        return Status("unknown", "No fresh readings", detail, "Wait for the next sample.")
    hand = _hands_doing(robot)
    if hurting := robot.hurting():
        count = f"{len(hurting)} joints hurt." if len(hurting) > 1 else ""
        detail = " ".join(filter(None, (_sentence(robot.pain_cause), count, hand)))
        return Status("pain", f"Pain in {robot.joints[hurting[0]]}", detail, _in_pain(robot))
    if robot.mode == "safe":
        stopped = Status("busy", "Stopped in its safe state", _sentence(robot.mode_detail), "")
        if robot.simulated:
            return replace(stopped, next="Press Reset, unless it goes on by itself.")
        stopped.next, stopped.calls = _way_to_work(robot)
        return stopped
    news = _sentence(robot.sensor_detail)
    if robot.touched or robot.held:
        unfelt = "That is too light to be felt, or goes along the limb."
        felt = "That does not hurt." if robot.touched else unfelt
        detail = f"{hand} {felt}" if hand else "Every load is below its pain threshold."
        return Status("touch", "Touched", f"{detail} {news}".strip(), _suggestion(robot))
    return Status("fine", "No pain", news or "It feels no touch.", _suggestion(robot))


def _hands_doing(robot: Monitor) -> str:
    hand = robot.held
    if hand is None:
        return ""
    if hand.by_user:
        return f"You are {hand.doing} {hand.link}."
    return f"The simulated hand is {hand.doing} {hand.link}."


def _stumbles(robot: Monitor) -> bool:
    return robot.decision is not None and robot.decision[0] == "stumble"


def _in_pain(robot: Monitor) -> str:
    if robot.held and not robot.held.by_user and robot.task == "learner":
        return "It does so on purpose, for the reflex to learn. You can switch the hand off."
    if _stumbles(robot):
        return _STAND
    if robot.lesson and robot.held and robot.held.by_user:
        return "Lead the hand round the grey ball, not through it."
    if "hot" in robot.pain_cause:
        return "Let it rest and cool."
    return "Let go, or free it. If this should not hurt, lower the sensitivity."


def _suggestion(robot: Monitor) -> str:
    if not robot.simulated:
        return "Press gently on an arm to see what it feels."
    if robot.lesson:
        return _in_lesson(robot.lesson, robot)
    if robot.task == "walk":
        return _STAND if _stumbles(robot) else "Hold an arrow, here or on the keyboard, to walk."
    return "Drag an arm: a little to guide it, far to hurt it."


def _in_lesson(lesson: LessonState, robot: Monitor) -> str:
    trial = f"Trial {lesson.trial}"
    if lesson.outcome in ("reached", "missed"):
        then = "Let go for the next." if robot.held else "The next one follows."
        return f"{trial}: {lesson.outcome}. {then}"
    if robot.parameters.get("hand"):
        return f"{trial}. Switch the simulated hand off to teach it yourself."
    if lesson.outcome == "running" and not robot.held:
        return f"{trial}: it goes on alone. Take its hand to help it."
    drag = "drag the marked hand out to the side, round the grey ball, and up to the green one"
    alone = lesson.outcome == "waiting" and any(result.reached for result in lesson.results)
    return f"{trial}: {drag}.{' Or let it try alone.' * alone}"


def control(robot: Monitor) -> Control:
    """Say who moves the robot, and why."""
    if robot.starting:
        return Control(None, "Nobody yet", "the robot is starting")
    if robot.robot_is_gone:
        return Control(None, "Unknown", "the robot is silent")
    if robot.mode in ("paused", "resetting"):
        return Control(None, "Nobody", f"the robot is {robot.mode}")
    if robot.mode == "watching":
        return Control(None, "Its own controller", "colbag only watches")
    if robot.decision is None:
        return Control(None, "Unknown", "no fresh word from the action adjuster")
    source, reason = robot.decision
    who = _TASKS.get(robot.task) if source == "task" else None
    return Control(source, who or _CONTROLLERS[source], reason)


def _sentence(text: str) -> str:
    """A first word that may be a topic's or a joint's name keeps its case."""
    first = text.partition(" ")[0]
    return text and f"{text[0].upper() if first.isalpha() else text[0]}{text[1:].rstrip('.')}."
