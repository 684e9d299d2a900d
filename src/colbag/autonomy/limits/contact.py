"""Press no harder than is safe, give way within a budget, and grip with a limited force.

A position servo is a spring: its torque is its goal's lead over its position, divided by its
compliance. So a joint that has been hurt may lead by what its own weight needs, plus a safe
press, and no more. Loads are in pain thresholds. Every other joint and direction is left alone.
"""

from typing import Any

import numpy as np

from colbag.autonomy.limits import Situation
from colbag.autonomy.settings import AdjusterSettings
from colbag.numeric import Floats, Ints, compiled
from colbag.pain.feeling import HURT, OVERLOAD, PAIN, TOUCH
from colbag.robots.anatomy import Anatomy
from colbag.robots.clearance import Clearance

_GRIP = 0.85  # of a gripper's limit, which it presses with
_SLACKENING = 0.15  # rad that it opens at the most, for a grip that stays too hard
_TOLERANCE = 0.25  # share by which a press may miss its aim; friction hides anything finer
_CORRECTING = 5.0  # 1/s at which the lead is trimmed when it misses by more
_PULLING_AWAY = 2.5  # the most by which that may go beyond no press at all
_FREE = 0.3  # share of the press, below which the joint touches nothing
_PAST = 0.03  # rad
_RELIEF = 0.7  # share of its peak to which a load must fall
_LONGEST_TRY = 2.0  # s
_TRAILING = 0.04  # s
_BRAKING = 14.0  # 1/s: speed for each rad of budget that is left
_SPENT = 0.88  # share of the budget
_FREE_AFTER = 0.15  # s
_USUAL_COMPLIANCE, _STIFFEST, _SOFTEST = 0.03, 0.002, 0.4  # rad for each threshold
_USUAL_WEIGHT = 0.002  # s at one threshold, for which the usual compliance counts
_LEARNING_TIME = 20.0  # s
_STILL = 0.15  # rad/s, below which a lead is all load and no speed
_FASTEST = 3.5  # rad/s of giving way
_TRYING_SPEED = 0.5  # rad/s against the load, if the pain learner asks for that
_LOOKING_AHEAD = 0.08  # rad
# For a robot that stands.
_LATELY = 0.15  # s
_SUDDEN, _CREEPING = 0.42, 0.52  # the load of late, as a share of that which begins to hurt
_PROBING_SPEED, _PROBING_TIME = 0.4, 0.2  # rad/s and s, for a load that has crept up

_JOINT = np.dtype(
    [
        ("radian", float),  # positions are kept in radians, whatever the joint's unit
        ("press", float),  # what it aims for
        ("budget", float),  # rad
        ("lead_by_load", float),  # running sums, whose ratio is the compliance
        ("load_squared", float),
        ("position", float),
        ("speed", float),
        ("way", float),  # +1 or -1 as the load pulls while it is limited, and else 0
        ("base", float),  # the position from which it leads
        ("trim", float),
        ("bound", float),  # the goal stays on the ``way`` side of this
        ("first_goal", float),  # when the load began
        ("first_position", float),
        ("unrelieved", float),  # the largest load since it last fell
        ("unrelieved_for", float),  # s
        ("spent", float),  # rad given way since the load last fell
        ("borne", float),  # a load that giving way did not lower, or 0
        ("free_for", float),  # s
        ("late_load", float),  # signed, and low-passed
        ("wariness", float),  # from 0 to 1: that the load is a pull, which giving way cannot end
        ("is_gripper", bool),
        ("is_leg", bool),
    ],
    align=True,
)


class ContactLimit:
    """Balance outranks giving way.

    Legs are never limited. A pull tips a standing robot the more, the further it gives way, and
    a loaded servo may lack the strength to come back. So it only probes a load that has crept up,
    and once one of its joints bears a load that does not fall, all of them do.
    """

    def __init__(self, anatomy: Anatomy, settings: AdjusterSettings) -> None:
        self._names, self._clearance = anatomy.joints.names, Clearance(anatomy, anatomy.rest)
        self._joints = joints = np.zeros(len(self._names), _JOINT)
        joints["is_gripper"][anatomy.grippers] = joints["is_leg"][anatomy.legs] = True
        joints["press"] = np.where(joints["is_gripper"], _GRIP, settings.press_limit)
        joints["budget"] = np.where(joints["is_gripper"], _SLACKENING, settings.give_way_limit)
        joints["radian"] = anatomy.radian
        joints["position"] = np.nan
        self._stands = anatomy.floating
        self._nothing = np.full(len(joints), np.nan)
        self._limiting = False
        self._clearance.room(anatomy.rest)  # compiles
        self.reason = self.trouble = ""
        """``trouble`` says why giving way has stopped."""

    def forget(self) -> None:
        """Forget what was learned of the servos."""
        for name in ("lead_by_load", "load_squared", "speed"):
            self._joints[name] = 0.0

    def let_go(self) -> None:
        """Forget every contact."""
        self._joints["way"], self._joints["position"] = 0.0, np.nan
        self._joints["late_load"] = 0.0
        self._limiting, self.trouble = False, ""

    def observe(self, situation: Situation) -> None:
        feeling, joints = situation.feeling, self._joints
        external = feeling.strain if feeling.external is None else feeling.external
        weight = np.zeros(len(external)) if feeling.weight is None else feeling.weight
        relief = self._nothing if situation.relief is None else situation.relief
        loads = feeling.position, feeling.flags, external, weight
        hurts, last = feeling.summary & HURT != 0, situation.last_goal
        limited, giving_way, bearing = _observe(
            joints, *loads, hurts, self._stands, last, relief, situation.step
        )
        self._limiting, self.trouble = limited > 0, ""
        self.reason = "pressing no harder than is safe"
        if giving_way and self._would_collide(feeling.position):
            last = last / joints["radian"]
            yielding = (joints["spent"] > 0) & (joints["way"] * (joints["bound"] - last) > 0)
            joints["bound"][yielding] = last[yielding]
            self.trouble = "no room to give way"
        if bearing:
            name = self._names[int(joints["borne"].argmax())]
            self.trouble = (
                f"giving way did not relieve {name}, so it bears the load: "
                "a weight, a steady pull, or a sensor that has drifted"
            )

    def _would_collide(self, position: Floats) -> bool:
        joints = self._joints
        ahead = position + _LOOKING_AHEAD * joints["radian"] * joints["way"] * (joints["spent"] > 0)
        room = self._clearance.room(ahead)
        return room < 0 and room < self._clearance.room(position)

    def restrict(self, situation: Situation, goal: Floats) -> Floats:
        if not self._limiting:
            return goal
        allowed = goal.copy()
        return allowed if _restrict(self._joints, allowed) else goal


@compiled
def _restrict(joints: Any, goal: Floats) -> bool:
    changed = False
    for j in range(len(goal)):
        bound = joints[j].bound * joints[j].radian
        if joints[j].way * (goal[j] - bound) < 0:
            goal[j], changed = bound, True
    return changed


@compiled
def _observe(
    joints: Any,
    position: Floats,
    flags: Ints,
    external: Floats,
    weight: Floats,
    hurts: bool,
    stands: bool,
    last_goal: Floats,
    relief: Floats,
    step: float,
) -> tuple[int, int, int]:
    """Return how many joints are limited, how many give way, and how many bear a load."""
    limited = giving_way = bearing = 0
    braces, wariness = False, 0.0
    for j in range(len(joints)):
        braces |= stands and joints[j].borne > joints[j].press and not joints[j].is_gripper
        wariness = max(wariness, joints[j].wariness * abs(joints[j].way))
    for j in range(len(joints)):
        joint = joints[j]
        at, last = position[j] / joint.radian, last_goal[j] / joint.radian
        moved = at - joint.position if np.isfinite(joint.position) else 0.0
        joint.position = at
        joint.speed += (moved / step - joint.speed) * min(step / 0.025, 1.0)
        _learn_compliance(joint, last - at, weight[j] - external[j], step)
        if _needs_limit(joint, flags[j], external[j], hurts) and joint.way * external[j] <= 0:
            _begin(joint, external[j], last)
            joint.wariness = stands * max(joint.wariness, wariness)
        joint.late_load += (external[j] - joint.late_load) * min(step / _LATELY, 1.0)
        if joint.way:
            load = joint.way * external[j]
            _follow(joint, load, moved, relief[j] if flags[j] & HURT else np.nan, step)
            if braces and not (joint.borne or joint.is_gripper):
                joint.borne, joint.trim = max(load, 1e-9), 0.0
            _set_bound(joint, weight[j], last, step)
            joint.free_for = joint.free_for + step if _is_free(joint, load, last) else 0.0
            joint.way *= joint.free_for < _FREE_AFTER
        if joint.way:
            limited += 1
            giving_way += joint.spent > 0 and not joint.borne
            bearing += joint.borne > 0
        else:
            joint.spent = joint.borne = 0.0
    return limited, giving_way, bearing


@compiled
def _begin(joint: Any, load: float, last_goal: float) -> None:
    joint.way, joint.first_goal = np.sign(load), last_goal
    joint.base = joint.first_position = joint.position
    joint.trim = joint.spent = joint.borne = joint.free_for = 0.0
    joint.unrelieved = joint.unrelieved_for = 0.0
    crept = joint.late_load / load if load else 0.0
    joint.wariness = min(max((crept - _SUDDEN) / (_CREEPING - _SUDDEN), 0.0), 1.0)


@compiled
def _learn_compliance(joint: Any, lead: float, load: float, step: float) -> None:
    if abs(joint.speed) < _STILL:
        kept = 1 - step / _LEARNING_TIME
        joint.lead_by_load = kept * joint.lead_by_load + step * lead * load
        joint.load_squared = kept * joint.load_squared + step * load * load


@compiled
def _needs_limit(joint: Any, flags: int, external: float, hurts: bool) -> bool:
    """One push loads every joint down to the base, so all that feel it give way together."""
    if joint.is_leg or not flags & (TOUCH | PAIN):
        return False
    if joint.is_gripper:
        return bool(abs(external) > joint.press)
    return bool(flags & (PAIN | OVERLOAD) or (hurts and abs(external) > joint.press))


@compiled
def _is_free(joint: Any, load: float, last_goal: float) -> bool:
    """A joint that is on its way back to what it pressed on stays limited until it is past."""
    held = joint.way * (last_goal - joint.bound) < 0.01
    returning = held or joint.way * joint.speed < -_STILL / 2
    past = joint.way * (joint.position - joint.first_position) < -_PAST
    return bool(load < _FREE * joint.press and (past or not returning))


@compiled
def _follow(joint: Any, load: float, moved: float, relief: float, step: float) -> None:
    """Move the base with the joint and trim the lead, unless the pain learner says otherwise."""
    choice = 1.0 if np.isnan(relief) else np.sign(relief) * joint.way
    if choice <= 0:
        joint.base += choice * joint.way * _TRYING_SPEED * step
        return
    joint.base = joint.position
    if joint.borne:
        joint.borne = min(joint.borne, load) if load > joint.press else 0.0
        joint.spent *= joint.borne > 0
        return
    slack = _TOLERANCE * joint.press
    miss = load - min(max(load, joint.press - slack), joint.press + slack)
    most = joint.press / 3 if joint.is_gripper else joint.press + _PULLING_AWAY  # never let go
    joint.trim = min(max(joint.trim + _CORRECTING * miss * step, -joint.press / 2), most)
    if miss <= 0:  # pulling away is for as long as it hurts
        joint.trim = min(joint.trim, joint.press * (1 - _TOLERANCE))
    # A servo trails a moving goal, which to a hand that keeps pushing feels like treacle.
    urgency = min(max(miss, 0.0) / joint.press, 1.0)
    joint.base += joint.way * _TRAILING * max(joint.way * joint.speed, 0.0) * urgency
    _spend(joint, load, moved, step)


@compiled
def _spend(joint: Any, load: float, moved: float, step: float) -> None:
    """Giving way must lower the load. If it has not within the budget, the joint bears it."""
    joint.spent = max(joint.spent + joint.way * moved, 0.0)
    joint.unrelieved, joint.unrelieved_for = (
        max(joint.unrelieved, load),
        joint.unrelieved_for + step,
    )
    if load <= max(_RELIEF * joint.unrelieved, joint.press * (1 + _TOLERANCE)):
        joint.unrelieved, joint.unrelieved_for = load, 0.0
        joint.spent = min(joint.spent, joint.budget / 3) * (load > joint.press)
    longest = _PROBING_TIME / max(joint.wariness, _PROBING_TIME / _LONGEST_TRY)
    if joint.spent > _SPENT * joint.budget or joint.unrelieved_for > longest:
        joint.borne, joint.trim, joint.unrelieved_for = load, 0.0, 0.0


@compiled
def _set_bound(joint: Any, weight: float, last_goal: float, step: float) -> None:
    compliance = joint.lead_by_load + _USUAL_WEIGHT * _USUAL_COMPLIANCE
    compliance = min(max(compliance / (joint.load_squared + _USUAL_WEIGHT), _STIFFEST), _SOFTEST)
    press = joint.press + joint.borne - joint.trim
    # All along ``way``, so that more is further from what presses.
    bound = joint.way * joint.base + compliance * (joint.way * weight - max(press, 0.0))
    bound += max(compliance, _USUAL_COMPLIANCE) * max(-press, 0.0)  # a stiff servo pulls away too
    ahead = max(joint.way * (last_goal - joint.position), 0.0)
    top_speed = _FASTEST + joint.wariness * (_PROBING_SPEED - _FASTEST)
    speed = min(top_speed, _BRAKING * max(joint.budget - joint.spent - ahead, 0.0))
    # Going soft at once ends a press, but lets a pull carry the joint off.
    unpressed = joint.position + joint.wariness * (last_goal - joint.position)
    fastest = max(joint.way * last_goal + speed * step, joint.way * unpressed)
    bound = min(bound, joint.way * joint.first_goal if joint.borne else fastest)
    joint.bound = joint.way * bound
