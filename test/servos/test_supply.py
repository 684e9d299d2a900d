"""Full effort follows the supply. A calibration's limits are shares of it, and so is a weight."""

import pytest
from servos.rig import ARM, BUS_TIMEOUT, wiring

from colbag.cli.main import main
from colbag.paths import shipped
from colbag.robots.interface import CALIBRATION_ONLY
from colbag.robots.model import load_model
from colbag.robots.servos.emulator.emulator import Emulator
from colbag.robots.servos.emulator.stepped import stepped_robot
from colbag.robots.servos.servo_map import load_map, save_map


def robot_on(volts, model):
    return stepped_robot(ARM, wiring("feetech").with_model(model), volts=volts)


def setup_on(volts, model):
    with robot_on(volts, model) as robot:
        return robot.setup


@pytest.mark.parametrize(
    ("model", "supplies"),
    [
        ("STS3215", (5, 6, 7.4)),
        ("AX-12A", (9, 12)),
        ("MX-64", (12, 14.8)),
        ("XL430-W250", (7.4, 12)),
    ],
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
def test_the_data_sheet_models_of_release_0_1_keep_their_key_and_full_effort(volts):
    with robot_on(volts, "XM430-W350") as robot:
        assert CALIBRATION_ONLY not in robot.setup
        assert robot.joints.max_effort == pytest.approx(4.1)


@pytest.mark.parametrize(("model", "volts", "weak"), [("AX-12A", 12, True), ("STS3215", 5, False)])
def test_servos_too_weak_for_their_arm_are_named_in_advance(model, volts, weak, tmp_path, capsys):
    servos, path = load_map(shipped("config/servos_so101.yaml")).with_model(model), tmp_path / "map"
    options = {"volts": volts, "running": False, "paced": False}
    with Emulator(load_model("so101"), servos, tmp_path / "port", **options) as emulator:
        save_map(path, emulator.verified_map())
        words = ["servos", "calibrate", path, "--robot", "so101", "--timeout", BUS_TIMEOUT]
        assert main(list(map(str, words))) == 0
    assert ("shoulder_lift needs 3" in capsys.readouterr().err) == weak
