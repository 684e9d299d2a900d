"""What each sample passes: check the readings, explain the load, weigh the doubt, judge."""

import math
from typing import Any, NamedTuple

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.pain import checking, doubt, heat, judging, payload, stance, swing
from colbag.pain import feeling as f
from colbag.pain import load_model as lm
from colbag.pain import motion as m
from colbag.pain.detector_state import State, unpack
from colbag.robots import rigid_body as rb

_SETTLING = 0.16  # s after a gap until the filters have caught up with a motion
_AT_REST = 0.2  # rad/s; hobby servos read up to half of this while they stand
_BELIEVED_FROM = 0.5  # share of the touch level, below which an external torque is taken for noise


class Verdicts(NamedTuple):
    """For each sample and joint: flags from ``colbag.pain.feeling``, and the loads behind them."""

    flags: Ints
    strain: Floats
    external: Floats


@compiled
def judge_all(
    packed: Any, samples: tuple[Floats, Floats, Floats, Floats, Floats], out: Verdicts
) -> None:
    time, position, velocity, effort, temperature = samples
    state = unpack(packed)
    robot, verdicts = state.robot[0], state.verdicts
    for k in range(len(time)):
        sample = (time[k], position[k], velocity[k], effort[k], temperature[k])
        _judge_one(state, *sample, out.flags[k], out.strain[k])
        for j in range(effort.shape[1]):
            out.external[k, j] = verdicts[j].external * robot.belief


@compiled
def _judge_one(
    state: State,
    time: float,
    position: Floats,
    velocity: Floats,
    effort: Floats,
    temperature: Floats,
    flags: Ints,
    strain: Floats,
) -> int:
    step = _check_readings(state, time, position, velocity, effort, flags)
    carried, external, extra_doubt = (
        np.empty(len(effort)),
        np.empty(len(effort)),
        np.zeros(len(effort)),
    )
    _explain_load(state, flags, step, carried, external, extra_doubt)
    before = _weigh_doubt(state, effort, step, carried, external, extra_doubt)
    return _judge(state, effort, temperature, step, before, flags, strain)


@compiled
def judge_live(
    packed: Any, sample: tuple[float, Floats, Floats, Floats, Floats], flags: Ints, strain: Floats
) -> int:
    """The reflex also needs to know what each joint's own weight takes."""
    state = unpack(packed)
    summary = _judge_one(state, *sample, flags, strain)
    payload.weight_of(
        state.model, state.hands, state.work, state.motion[m.POSITION], state.loads[1]
    )
    for j in range(len(flags)):
        state.loads[0, j] = state.verdicts[j].external / state.verdicts[j].threshold
        state.loads[1, j] /= state.verdicts[j].threshold
    return summary


@compiled
def _check_readings(
    state: State, time: float, position: Floats, velocity: Floats, effort: Floats, flags: Ints
) -> float:
    """Flag what is wrong with a sample, and take it in. Return the step; infinite after a gap."""
    clock, motion = state.clock[0], state.motion
    elapsed, time_fault = checking.keep_time(clock, time)
    step = math.inf if checking.is_gap(elapsed, clock.period) else elapsed
    believed = np.empty(len(effort))
    for j in range(len(effort)):
        believed[j] = checking.believable(state.checks[j], effort[j])
    m.observe(motion, position, velocity, believed, step, state.robot[0].lag)
    for j in range(len(effort)):
        joint = state.checks[j]
        flags[j] = time_fault | checking.check_reading(
            joint, position[j], velocity[j], effort[j], elapsed
        )
        flags[j] |= checking.check_coverage(joint, motion[m.POSITION, j], motion[m.VELOCITY, j])
    return step


@compiled
def _explain_load(
    state: State, flags: Ints, step: float, carried: Floats, external: Floats, extra_doubt: Floats
) -> None:
    model, motion, joints = state.model, state.motion, state.verdicts
    if len(state.feet):
        trees = model.tree.geometry, state.from_root.geometry
        rb.place(state.from_root, state.root_work, motion[m.SMOOTH_POSITION])
        stance.turn_gravity(state.stance[0], *trees, state.root_work, state.feet[0].body)
    speed, acceleration = motion[m.ENCODER_VELOCITY].copy(), motion[m.ENCODER_ACCELERATION].copy()
    for j in range(len(speed)):
        # The model is based on a foot. One that swings would seem to fling the body about.
        if state.leg_of[j] >= 0 and state.stance[0].stepping_for > 0:
            speed[j] = acceleration[j] = 0.0
    lm.load_of(model, state.work, motion[m.SMOOTH_POSITION], speed, acceleration, carried)
    for k in range(len(state.hands)):
        hand, jaw = state.hands[k], joints[state.hands[k].gripper]
        gripping = hand.heaviest > 0 and abs(jaw.external) > jaw.touch_at_rest
        noise = state.touch_terms[doubt.ALWAYS]
        off = payload.carry(hand, model, state.work, motion, gripping, step, noise, carried)
        for j in range(len(extra_doubt)):
            extra_doubt[j] += off
    lm.external_torque(model, state.work, state.gearboxes, motion, carried, step, external)
    if len(state.feet):
        _explain_legs(state, flags, step, carried, external)


@compiled
def _explain_legs(
    state: State, flags: Ints, step: float, carried: Floats, external: Floats
) -> None:
    motion, leg_of, hanging = state.motion, state.leg_of, np.empty(len(carried))
    stepping = stance.find_lifted_feet(
        state.feet, state.from_root, state.root_work, motion, hanging, state.stance[0].up
    )
    held = state.stance[0]
    planted = stance.is_planted(held, leg_of, flags, motion, carried, stepping, step)
    for j in range(len(leg_of)):
        if held.grounded:
            external[j] = 0.0
        elif leg_of[j] >= 0 and not planted:
            foot, left = state.feet[leg_of[j]], hanging[j] - motion[m.EFFORT, j]
            foot.lifted &= not held.off_feet
            learns = foot.lifted and not foot.has_struck
            external[j] = foot.lifted * swing.explain(state.leg_servos[j], motion, j, left, learns)
    for k in range(len(state.feet)):
        swing.feel_foot(state.feet, k, leg_of, state.from_root, state.root_work, external, held)
    for j in range(len(leg_of)):  # uneven ground may press on any foot that has not kicked it
        if leg_of[j] >= 0 and not planted and not state.feet[leg_of[j]].kick:
            external[j] = 0.0


@compiled
def _weigh_doubt(
    state: State, effort: Floats, step: float, carried: Floats, external: Floats, extra: Floats
) -> Floats:
    """Set each joint's levels, and filter its loads. Return the external torques of before."""
    period, before = state.clock[0].period, np.zeros(len(effort))
    doubt.note_causes(state.causes, state.motion, carried, step)
    for j in range(len(effort)):
        joint, band = state.verdicts[j], doubt.weigh(state.band_terms, state.causes, j)
        judging.set_levels(joint, doubt.weigh(state.touch_terms, state.causes, j) + extra[j])
        before[j] = joint.external if math.isfinite(step) else 0.0
        known = math.isfinite(effort[j])
        joint.external = doubt.smooth(before[j], external[j] if known else 0.0, band, step, period)
        joint.load = doubt.smooth(
            joint.load, effort[j] if known else joint.load, band, step, period
        )
    return before


@compiled
def _judge(
    state: State,
    effort: Floats,
    temperature: Floats,
    step: float,
    before: Floats,
    flags: Ints,
    strain: Floats,
) -> int:
    robot, period = state.robot[0], state.clock[0].period
    settling, step = _is_settling(robot, state.motion[m.VELOCITY], step), min(step, 5 * period)
    summary, strongest = 0, 0.0
    for j in range(len(effort)):
        joint, servo = state.verdicts[j], state.heat[j]
        stuck = heat.track_heat(servo, temperature[j], joint.load / joint.full_effort, step)
        speed = state.motion[m.VELOCITY, j]
        felt = judging.judge(joint, before[j], speed, servo.temperature, step, period)
        if settling and not (joint.felt & f.TOUCH or felt & f.PAIN or joint.is_gripper):
            felt &= ~f.TOUCH
        joint.felt = felt
        if robot.follows_paper:
            load = effort[j] if math.isfinite(effort[j]) else joint.load
            strain[j] = -load / joint.threshold
            felt = (felt & f.TOUCH) | f.PAIN * (abs(load) > joint.threshold)  # eq. 1
        else:
            strain[j] = judging.strain(joint, felt)
            for foot in state.feet:
                if foot.kick and foot.worst == j:
                    felt, strain[j] = felt | f.TOUCH | f.PAIN, math.copysign(foot.kick, strain[j])
        flags[j] |= felt | f.STUCK_THERMOMETER * stuck
        summary |= flags[j]  # eq. 3
        strongest = max(strongest, abs(joint.external) / joint.touch_level)
    if summary & f.HURT:  # the reflex has to know every loaded joint
        robot.settling_left = 0.0
    if not (settling or summary & f.TOUCH):
        touched = judging.touch_in_pattern(state.verdicts, state.whitening, robot.was_touched)
        if touched >= 0:
            flags[touched] |= f.TOUCH
            summary |= f.TOUCH
    robot.was_touched = summary & f.TOUCH != 0
    believed = (strongest - _BELIEVED_FROM) / (1 - _BELIEVED_FROM)
    robot.belief = 1.0 if robot.was_touched else min(max(believed, 0.0), 1.0)
    return summary


@compiled
def _is_settling(robot: Any, speeds: Floats, step: float) -> bool:
    """Return whether a motion's acceleration is not known yet, so that it may pass for a touch."""
    robot.settling_left = robot.settling_left - step if math.isfinite(step) else _SETTLING
    if robot.settling_left > 0 and math.isfinite(step):
        moving = False
        for speed in speeds:
            moving |= abs(speed) > _AT_REST
        robot.settling_left *= moving
    return bool(robot.settling_left > 0)
