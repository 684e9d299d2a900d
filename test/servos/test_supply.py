"""A calibration holds for one kind of supply, since its limits are shares of the full effort."""

import pytest
from servos.rig import ARM, wiring

from colbag.robots.interface import CALIBRATION_ONLY
from colbag.robots.servos.emulator.stepped import stepped_robot


def setup_on(volts, model):
    with stepped_robot(ARM, wiring("feetech").with_model(model), volts=volts) as robot:
        return robot.setup


@pytest.mark.parametrize(
    ("model", "supplies"), [("STS3215", (5, 6, 7.4)), ("AX-12A", (9, 12)), ("MX-64", (12, 14.8))]
)
def test_another_supply_voids_the_calibration_and_keeps_the_tables(model, supplies):
    setups = [setup_on(volts, model) for volts in supplies]
    assert len(set(setups)) == len(supplies)
    assert len({setup.partition(CALIBRATION_ONLY)[0] for setup in setups}) == 1


@pytest.mark.parametrize(
    ("model", "full", "low"), [("STS3215", 8.0, 6.8), ("STS3215", 5.3, 4.6), ("AX-12A", 12.6, 10)]
)
def test_a_supply_that_sags_is_still_the_same(model, full, low):
    assert setup_on(full, model) == setup_on(low, model)


@pytest.mark.parametrize("volts", [12, 14.8])
def test_the_data_sheet_models_of_release_0_1_keep_their_key(volts):
    assert CALIBRATION_ONLY not in setup_on(volts, "XM430-W350")
