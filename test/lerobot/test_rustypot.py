"""Pollen Robotics' rustypot, with its own packets and tables, reads and drives the emulator.

It has no wheel for Python 3.14, so ``make test-lerobot`` runs these in LeRobot's environment.
"""

import pytest
from servos.rig import ARM, ELBOW, wiring
from support.lerobot_arms import emulated_arm, stepped_driver

from colbag.autonomy.lerobot_guard import LeRobotGuard
from colbag.errors import ColbagError
from colbag.robots.servos.emulator.emulator import Emulator
from colbag.robots.servos.emulator.packets import FAST_SYNC_READ
from colbag.robots.servos.rustypot_bus import RustypotBus

rustypot = pytest.importorskip("rustypot", reason="needs rustypot; run make test-lerobot")


@pytest.fixture
def lerobot_arm(tmp_path):
    emulator, calibration = emulated_arm(tmp_path / "port", running=False, paced=False)
    port, definition = str(tmp_path / "port"), rustypot.find_model("sts3215")[1]
    with emulator, rustypot.Bus(port, 10**6, 2.0, dict.fromkeys(range(1, 7), definition)) as client:
        bus = RustypotBus(client, definition, port, 10**6)
        driver = stepped_driver(emulator)
        yield (
            emulator,
            lambda **o: LeRobotGuard(bus, calibration, "a", paced=False, driver=driver, **o),
        )


@pytest.mark.parametrize(
    ("model", "controller"),
    [("XL430-W250", "Xl430"), ("XL330-M288", "Xl330"), ("AX-12A", "Ax"), ("STS3215", "Sts3215")],
)
def test_rustypot_reads_and_drives_the_emulator(tmp_path, model, controller):
    servo_map = wiring("dynamixel").with_model(model)
    ids, elbow, port = servo_map.ids, servo_map.servos[ELBOW], tmp_path / "port"
    with Emulator(ARM, servo_map, port, running=False, paced=False) as emulator:
        client = getattr(rustypot, f"{controller}PyController")(str(port), 1_000_000, 2.0)
        if model == "XL330-M288":
            client.set_fast_sync_read(True)

        def read(name):
            if model == "AX-12A":  # which has no sync read
                return [client.read_register(i, name) for i in ids]
            return client.sync_read_register(ids, name)

        assert client.scan(ids) == dict.fromkeys(ids, elbow.rating.number)
        start = read("present_position")
        assert start == [servo.offset for servo in servo_map.servos]
        assert read("present_temperature") == [25] * 3

        goals = [*start[:2], start[2] + round(0.5 / elbow.tick)]
        client.sync_write_register(ids, "goal_position", goals)
        client.sync_write_register(ids, "torque_enable", [1] * 3)
        client.ping(elbow.id)  # its answer shows that the writes have arrived
        emulator.advance(1.0)
        assert emulator.mechanics.position[ELBOW] == pytest.approx(-0.5, abs=0.07)
        ticks = read("present_position")[ELBOW]
        assert (elbow.offset - ticks) * elbow.tick == pytest.approx(-0.5, abs=0.07)
        assert bool(emulator.instructions[FAST_SYNC_READ]) == (model == "XL330-M288")


def test_a_lerobot_arm_follows_grips_below_its_trip_and_is_let_down(lerobot_arm):
    emulator, connect = lerobot_arm
    with pytest.raises(ColbagError, match="there is no joint elbow"):
        connect(reversed_joints=["elbow"])
    with pytest.raises(ColbagError, match="sensitivity"):
        connect(sensitivity=0)
    assert not any(servo.demand().powered for servo in emulator.servos.values())
    guard, mechanics = connect(), emulator.mechanics
    for period in range(600):
        sent = guard.command({1: 2448, 6: 2648 if period < 150 else 2048})
        mechanics.extra_load[5] = 8 * max(0.5 - mechanics.position[5], 0) * (period > 150)
        guard.robot.step()
    assert guard.positions()[1] == pytest.approx(2448, abs=20)
    assert sent[6] == pytest.approx(emulator.servos["gripper"].demand().goal, abs=2)
    assert 0.1 < -mechanics.duty[5] < 0.25 and not emulator.servos["gripper"].errors
    guard.robot.close()
    assert mechanics.position[1] > 0.1
    assert not any(servo.demand().powered for servo in emulator.servos.values())
