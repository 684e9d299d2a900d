"""What takes too long for ``colbag experiment trials``: an hour's holding."""

from functools import partial

from harness import at_most, reported

from colbag.experiments.trials import arm
from colbag.experiments.trials.running import Subject
from colbag.experiments.trials.stage import Scenario

HOUR = 3600.0
FOR_AN_HOUR = {
    "holding the worst pose": Scenario(
        partial(arm.hold_out, seconds=HOUR), lambda _: arm.POSES["stretched"].copy()
    ),
    "gripping": Scenario(partial(arm.grip, seconds=HOUR), arm.above_table),
}


def hours(engine):
    subject = Subject("so101", engine)
    for name, scenario in FOR_AN_HOUR.items():
        none, default = (subject.trial(scenario, method) for method in ("none", "default"))
        name = f"reflex, {engine}, an hour of {name}"
        yield reported(f"{name}: shutdowns or drops with no guard", none["falls"])
        yield at_most(f"{name}: shutdowns or drops", default["falls"], 0)
        yield at_most(f"{name}: hottest servo, °C", default["peak_celsius"], 65)
        yield at_most(f"{name}: force on the table, N", default["peak_force"], 5)


def long(_):
    yield from hours("mujoco")
