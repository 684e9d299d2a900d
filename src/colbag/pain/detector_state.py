"""All that the detector knows and remembers, in arrays that compiled code can use."""

from typing import Any, NamedTuple

import numpy as np

from colbag.numeric import Floats, Ints, compiled
from colbag.pain import checking, doubt, heat, judging, levels, payload, stance, swing
from colbag.pain import load_model as lm
from colbag.pain import motion as m
from colbag.pain.calibration import Calibration, tree_of
from colbag.robots.model import GRAVITY
from colbag.robots.rigid_body import MASS, Tree, empty_tree

_FEELS_NOISY = 0.1  # s: a reading that never repeated itself for longer ought to keep varying
_MOTION_DOUBT = 0.5  # touch levels at rest, for each rad/s, where calibration learned no doubt

_ROBOT = np.dtype(
    [
        ("lag", float),  # s
        ("settling_left", float),  # s
        ("belief", float),  # from 0 to 1: that the external torques are more than noise
        ("follows_paper", bool),
        ("was_touched", bool),
    ],
    align=True,
)


class State(NamedTuple):
    """Each stage's limits and memory. Records are described in that stage's module."""

    robot: Any
    clock: Any
    checks: Any
    heat: Any
    motion: Floats
    model: lm.LoadModel
    work: Floats
    gearboxes: Floats
    hands: Any
    stance: Any
    feet: Any
    leg_of: Ints
    from_root: Tree
    root_work: Floats
    leg_servos: Floats
    causes: Floats
    touch_terms: Floats
    band_terms: Floats
    whitening: Floats
    loads: Floats
    verdicts: Any


def _records(kind: Any, count: int, **columns: Any) -> Any:
    records = np.zeros(count, kind)
    for name, values in columns.items():
        if count:
            records[name] = values
    return records


def new_state(calibration: Calibration, model: lm.LoadModel) -> State:
    count, column, hands, legs = (
        len(calibration.joints),
        calibration.column,
        calibration.hands,
        calibration.legs,
    )
    lag = m.lag(calibration.period) * model.own[m.ACCELERATION].any()  # only motion needs filters
    terms = []
    for learned, at_rest in (
        (calibration.touch_terms, "touch"),
        (calibration.band_terms, "noise_band"),
    ):
        plain = np.zeros((doubt.CAUSES, count))
        plain[doubt.ALWAYS], plain[doubt.SPEED] = column(at_rest), _MOTION_DOUBT * column(at_rest)
        terms.append(np.array(learned) if learned else plain)
    feet, from_root = (legs.feet, tree_of(legs)) if legs else ([], empty_tree())
    return State(
        robot=_records(_ROBOT, 1, lag=lag),
        clock=_records(checking.CLOCK, 1, period=calibration.period, last_time=-np.inf),
        checks=_records(
            checking.CHECKS,
            count,
            **{name: column(name) for name in ("lowest", "highest", "fastest")},
            wild_jump=levels.wild_jumps(calibration) if lag else np.inf,
            passed_effort=np.nan,
            frozen_after=np.maximum(1.0, 20 * column("longest_repeat")),
            is_noisy=column("longest_repeat") <= _FEELS_NOISY,
        ),
        heat=heat.new_heat(count, 1.0, 1.0),
        motion=m.new_motion(count),
        model=model,
        work=model.tree.workspace(),
        gearboxes=lm.new_gearboxes(count),
        hands=_records(
            payload.HAND,
            len(hands),
            **{
                name: [getattr(hand, name) for hand in hands] for name in ("body", "gripper", "tip")
            },
        ),
        stance=_records(
            stance.STANCE,
            1,
            gravity=calibration.geometry[0][:3],
            up=np.nan,
            weight=GRAVITY * from_root.inertial[:, MASS].sum(),
            usual_force=swing.FIRST_STEPS,
        ),
        feet=_records(stance.FOOT, len(feet), body=[k for k, _ in feet], sole=[p for _, p in feet]),
        leg_of=np.array(legs.leg_of if legs else [-1] * count, np.int64),
        from_root=from_root,
        root_work=from_root.workspace(),
        leg_servos=swing.new_servos(count),
        causes=doubt.new_causes(count),
        touch_terms=terms[0],
        band_terms=terms[1],
        whitening=np.array(calibration.whitening),
        loads=np.zeros((2, count)),
        verdicts=_records(
            judging.VERDICT,
            count,
            touch_at_rest=column("touch"),
            rattle=column("rattle"),
            is_gripper=column("gripper") > 0,
            stall=levels.stall_levels(calibration),
            full_effort=levels.full_efforts(calibration),
        ),
    )


def pack(state: State) -> tuple[Any, ...]:
    """Numba takes several times longer to unpack a named tuple than a plain one."""
    model = (*state.model.tree, *state.model[1:])
    return (*state[:5], model, *state[6:12], tuple(state.from_root), *state[13:])


@compiled
def unpack(packed: Any) -> State:
    model = lm.LoadModel(Tree(*packed[5][:3]), packed[5][3], packed[5][4])
    return State(*(packed[:5] + (model,) + packed[6:12] + (Tree(*packed[12]),) + packed[13:]))  # noqa: RUF005
