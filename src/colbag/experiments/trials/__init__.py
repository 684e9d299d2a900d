"""The yardstick: what owners do and suffer, with no guard, with simple ones, and with colbag's."""

from itertools import product
from typing import Any

import numpy as np

from colbag.experiments.harness import Plan, Report, Row, run_parallel
from colbag.experiments.trials.arm import POSES
from colbag.experiments.trials.methods import METHODS, Limit
from colbag.experiments.trials.running import SCENARIOS, Subject, tightest_limit
from colbag.experiments.trials.stage import OVERLOAD
from colbag.robots.biped import Biped
from colbag.robots.sim.simulator import installed_engines

_CELL = ("robot", "engine", "scenario", "method")
_SUMMED, _AVERAGED = (
    ("falls", "failures", "false_fall_warnings"),
    ("tracking_error", "overload", "peak_force"),
)


def run_subject(subject: Subject, methods: list[str], limit: Limit, repeats: int) -> list[Row]:
    results = [
        (scenario, method, subject.trial(scenario, method, limit, repeat))
        for scenario, method, repeat in product(subject.scenarios, methods, range(repeats))
    ]
    if "fall" in subject.scenarios and "default" in methods:
        results += [
            ("fall", "limp", subject.trial("fall", "limp", None, k)) for k in range(repeats)
        ]
    if subject.robot == "so101" and "default" in methods:
        for repeat, start in enumerate(("zero", "folded", "upright")):
            results.append(
                ("calibrating", "default", subject.calibration_trial(POSES[start], repeat))
            )
    who = {"robot": subject.robot, "engine": subject.engine, "seed": subject.seed}
    return [{**who, "scenario": s, "method": m, **figures} for s, m, figures in results]


def summarise(trials: list[Row]) -> list[dict[str, Any]]:
    """Return one row for each robot, engine, scenario and method."""
    cells: dict[tuple[str, ...], list[Row]] = {}
    for trial in trials:
        cells.setdefault(tuple(trial[key] for key in _CELL), []).append(trial)
    rows = []
    for cell, own in cells.items():
        row: dict[str, Any] = dict(zip(_CELL, cell, strict=True))
        total = {key: sum(t[key] for t in own) for key in own[0] if key not in (*_CELL, "seed")}
        pains, minutes = total.pop("false_pains"), total.pop("calm_minutes")
        feels = minutes and row["method"] not in ("none", "limit")
        row["false_pain_per_min"] = pains / minutes if feels else None
        for key, value in total.items():
            value = value if key in _SUMMED else value / len(own)
            row[key] = None if np.isnan(value) else value
        rows.append({**row, "trials": len(own)})
    return rows


def run(plan: Plan) -> Report:
    methods = [m for m in METHODS if m not in ("paper", "default") or plan.method in (None, m)]
    robots = list(SCENARIOS)
    if plan.data:
        Biped(Subject(str(plan.data)).anatomy)  # refuses any other robot now
        robots.append(str(plan.data))
    found = run_parallel(tightest_limit, [(robot,) for robot in robots], "fixed limits")
    limits = dict(zip(robots, found, strict=True))
    jobs = [
        (Subject(robot, engine, seed), methods, limits[robot], 2 if plan.full else 1)
        for robot, engine, seed in product(robots, installed_engines(), plan.seeds(1, 4))
    ]
    trials = [row for rows in run_parallel(run_subject, jobs, "trials") for row in rows]
    details = summarise(trials)
    shown = (*_CELL, "false_pain_per_min", *_AVERAGED, "falls")
    tightest = ", ".join(
        f"{robot}: {kind} at {share:.0%}" for robot, (kind, share) in limits.items()
    )
    note = (
        f"Simulated, with masses 10% off. overload (N·m·s) is gear torque above {OVERLOAD:.0%} of "
        "stall; tracking_error (rad) is of the joints that nothing holds up; peak_force is in N; "
        f"falls counts drops and shutdowns too. The fixed limits are {tightest}."
    )
    rows = [{key: row[key] for key in shown} for row in details]
    return Report(rows, note, {"trials_in_detail": details, "each_trial": trials})
