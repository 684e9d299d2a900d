"""``colbag servos``, from servos out of the box to a map that can be enabled."""

import errno
import json
import os
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from servos.rig import ARM, ARM_URDF, BUS_TIMEOUT, demands, wait_until, wiring
from support.robots import ARM as GRIPPING_ARM

from colbag.cli.main import main
from colbag.errors import ColbagError
from colbag.paths import shipped
from colbag.robots.drivers import Connection, open_robot
from colbag.robots.model import load_model
from colbag.robots.servos.emulator.emulator import Emulator, new_servo
from colbag.robots.servos.makers import MODELS
from colbag.robots.servos.mounting import describe_turn
from colbag.robots.servos.servo_map import Servo, ServoMap, load_map, save_map


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def servos(capsys):
    """Run the command, and return its status, its JSON and its stderr."""

    def run(*words):
        status = main(["servos", *map(str, words), "--json", "--timeout", str(BUS_TIMEOUT)])
        out, err = capsys.readouterr()
        return status, json.loads(out or "null"), err

    return run


@pytest.fixture
def map_path(emulator, tmp_path):
    save_map(tmp_path / "servos.yaml", emulator.verified_map())
    return tmp_path / "servos.yaml"


@pytest.fixture
def person(emulator, monkeypatch):
    """Put the joints in one pose after another, each time before pressing Enter."""

    def prepare(*poses):
        waiting = iter(poses)

        class Keyboard:
            def readline(self):
                pose = next(waiting, None)
                for joint, angle in (pose or {}).items():
                    emulator.turn(joint, angle)
                return "" if pose is None else "\n"

        monkeypatch.setattr(sys, "stdin", Keyboard())

    return prepare


def sweep(joint, *angles):
    return [{joint: angle} for angle in angles]


def enable(maker, path):
    robot = open_robot(maker, Connection(ARM.joints, servo_map=path, patience=BUS_TIMEOUT))
    try:
        robot.enable()
        return robot.read()
    finally:
        robot.close()


def test_scan_then_calibrate_recovers_the_wiring(emulator, maker, servos, person, tmp_path):
    status, found, _ = servos("scan", "--port", emulator.terminal.link, "--baud", 1_000_000)
    truth = sorted(emulator.wiring.servos, key=lambda servo: servo.id)
    assert (status, found["backend"]) == (0, maker)
    assert [(row["id"], row["model"]) for row in found["servos"]] == [
        (s.id, s.model) for s in truth
    ]
    assert servos("check")[0] == 1

    person(*sweep("shoulder", 0, 1.2, -2.4), *sweep("roll", 0, 1.2, -1.2))
    status, _, err = servos("calibrate", "--urdf", ARM_URDF)
    assert status == 1
    assert "the input ended" in err
    person(*sweep("elbow", 0, 0.4, -2.0))
    assert servos("calibrate", "--urdf", ARM_URDF)[0] == 0

    for got, real in zip(load_map(tmp_path / "servos.yaml").servos, truth, strict=True):
        assert (got.joint, got.direction, got.offset) == (real.joint, real.direction, real.offset)
        assert (got.lower, got.upper) == pytest.approx((real.lower, real.upper), abs=0.035)
    assert servos("check")[0] == 0
    position = enable(maker, tmp_path / "servos.yaml").position
    assert position == pytest.approx([-2.4, -1.2, -2.0], abs=0.01)


@pytest.mark.parametrize(
    ("poses", "complaint"),
    [
        (sweep("elbow", 0, -2.0, 0.4), "the wrong way round"),
        (sweep("elbow", 0, 0.02, -0.02), "no servo moved"),
        (sweep("roll", 0, 1.0, -1.0), "it was roll (id 2) that moved"),
        (sweep("elbow", 0.4, -0.5, -2.0), "zero does not lie between"),
        (sweep("elbow", 0, 2.9, -2.0), "outside the range of id 11"),
    ],
)
def test_poses_that_make_no_sense_change_nothing(map_path, servos, person, poses, complaint):
    before = map_path.read_text()
    person(*poses * 3)
    status, _, err = servos("calibrate", "--urdf", ARM_URDF, "--joints", "elbow")
    assert status == 1
    assert complaint in err
    assert map_path.read_text() == before


def test_calibration_warns_before_it_lets_go(emulator, maker, map_path, servos, person):
    enable(maker, map_path)
    person()
    assert "Support it" in servos("calibrate", "--urdf", ARM_URDF)[2]
    assert all(demand.powered for demand in demands(emulator))
    assert {row["torque"] for row in servos("check")[1]["servos"]} == {"on"}
    assert {row["torque"] for row in servos("check", "--release")[1]["servos"]} == {"off"}


def test_directions_are_put_into_words():
    model = load_model()
    joints = {joint.name: joint for joint in model.actuated}
    words = describe_turn(model, joints["l_shoulder_roll"], 1)
    assert re.fullmatch(r"counter-clockwise, seen from the front \(l_\w+ swings left\)", words)
    assert describe_turn(model, joints["r_elbow_pitch"], -1).endswith("swings forward)")
    assert describe_turn(model, joints["head_yaw"], -1).startswith("clockwise, seen from above")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("direction: -1", "direction: 1"),
        ("offset: 1700", "offset: 1750"),
        ("verified: v", "verified: x"),
    ],
)
def test_a_map_that_was_edited_cannot_be_enabled(emulator, maker, map_path, before, after):
    map_path.write_text(map_path.read_text().replace(before, after))
    with pytest.raises(ColbagError, match=r"not verified.*elbow"):
        enable(maker, map_path)
    assert not any(demand.powered for demand in demands(emulator))


def test_a_rehearsed_map_does_not_enable_other_servos(emulator, maker, map_path):
    emulator.servos["roll"].put({"dynamixel": 6, "feetech": 0}[maker], "B", 46)
    with pytest.raises(ColbagError, match="changed since: roll;"):
        enable(maker, map_path)


def test_the_examples_fit_their_robots_and_are_not_verified():
    humanoid, arm = (load_map(shipped(f"config/servos_{n}.yaml")) for n in ("humanoid", "so101"))
    assert tuple(servo.joint for servo in humanoid.servos) == load_model().joints.names
    assert (arm.ids, arm.family.name) == ([1, 2, 3, 4, 5, 6], "feetech")
    assert not any(servo.verified for servo in (*humanoid.servos, *arm.servos))


def lerobot_file(path, emulator, **changes):
    motors = {}
    for servo in emulator.wiring.servos:
        ends = [
            servo.offset + servo.direction * a * 2048 / np.pi for a in (servo.lower, servo.upper)
        ]
        low, high = sorted(map(round, ends))
        motor = {"drive_mode": 0, "homing_offset": 0, "range_min": low, "range_max": high}
        motors[servo.joint] = {"id": servo.id, **motor, **changes}
    path.write_text(json.dumps(motors))
    return path


def test_a_lerobot_import_is_verified_by_one_turn_each(emulator, maker, servos, person, tmp_path):
    starter = tuple(Servo(f"servo_{s.id}", s.id, s.model) for s in emulator.wiring.servos)
    path = tmp_path / "servos.yaml"
    save_map(path, ServoMap(port=str(emulator.terminal.link), servos=starter))
    words = ("calibrate", "--urdf", ARM_URDF, "--lerobot")
    person()
    assert (
        "another robot's"
        in servos(*words, lerobot_file(tmp_path / "a", emulator, homing_offset=9))[2]
    )
    assert servos(*words, lerobot_file(tmp_path / "a", emulator))[0] == 1
    with pytest.raises(ColbagError, match="not verified"):
        enable(maker, path)
    person(*(pose for joint in ARM.joints.names for pose in sweep(joint, -0.5, 0.0)))
    assert servos(*words, tmp_path / "a")[0] == 0
    for got, real in zip(load_map(path).servos, emulator.wiring.servos, strict=True):
        assert got.direction == real.direction
        assert got.offset == pytest.approx(real.offset, abs=1)
    assert enable(maker, path).position == pytest.approx([0, 0, 0], abs=0.005)


def test_check_names_every_problem_at_once(emulator, maker, map_path, servos):
    emulator.servos["shoulder"].silent = True
    emulator.servos["roll"].put({"dynamixel": 0, "feetech": 3}[maker], "H", 1020)
    emulator.servos["elbow"].put({"dynamixel": 11, "feetech": 33}[maker], "B", 1)
    emulator.servos["elbow"].raise_error(2)
    status, result, _ = servos("check")
    actual = {"dynamixel": "XM430-W350", "feetech": "model number 1020"}[maker]
    expected = (
        "shoulder (id 7) does not answer",
        f"roll (id 2) is {actual}",
        "position mode",
        "overheating",
    )
    assert status == 1
    assert all(text in problem for text, problem in zip(expected, result["problems"], strict=True))
    assert result["servos"][0]["effort_nm"] is None
    with pytest.raises(ColbagError, match=r"shoulder.*roll.*elbow"):
        enable(maker, map_path)


def test_check_gives_the_cure_for_a_slow_adapter(servos, tmp_path):
    with Emulator(ARM, wiring("dynamixel"), tmp_path / "port", latency=0.016) as emulator:
        emulator.servos["roll"].put(9, "B", 250)
        save_map(tmp_path / "servos.yaml", emulator.verified_map())
        status, result, _ = servos("check")
    assert status == 0
    assert "id 2: a long return delay" in result["advice"][0]
    assert re.search("echo 1 .* /sys/.*/latency_timer", result["advice"][1])


def test_check_gives_the_cure_for_a_permission(map_path, servos, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:  # no file mode keeps root out
        patch.setattr(os, "open", refuse)
        status, _, err = servos("check")
    assert status == 1
    assert "permission denied; run `sudo usermod -aG" in err


def test_setup_gives_new_servos_their_ids_one_at_a_time(emulator, maker, servos):
    fresh = {joint: new_servo(servo.model) for joint, servo in emulator.servos.items()}
    with emulator.lock:
        emulator.servos.update(fresh)
    emulator.advance(0.01)
    where = (
        "--port",
        emulator.terminal.link,
        "--backend",
        maker,
        "--baud",
        fresh["roll"].baud_rate,
    )
    assert "connect one at a time" in servos("setup", *where, "--id", 5)[2]
    fresh["shoulder"].silent = fresh["elbow"].silent = True
    assert servos("setup", *where, "--id", 5)[0] == 0
    assert (fresh["roll"].id, fresh["roll"].baud_rate, fresh["roll"].return_delay) == (5, 1e6, 0)
    assert fresh["elbow"].id == 1


def test_a_missing_silent_or_wrong_port_is_named(emulator, map_path, servos, tmp_path):
    for servo in emulator.servos.values():
        servo.silent = True
    for port in (tmp_path / "absent", emulator.terminal.link, map_path):
        status, result, err = servos("check", "--port", port)
        assert (status, result) == (1, None)
        assert err.startswith(f"colbag: {port}: ")


def served(tmp_path, servo_map, model=ARM, name="port", **options):
    return Emulator(model, servo_map, tmp_path / name, running=False, paced=False, **options)


def scan_at_once(servos, maker, *emulators):
    ports = [emulator.terminal.link for emulator in emulators]
    return servos("scan", "--backend", maker, "--baud", 1_000_000, "--port", *ports)


def posing(monkeypatch, emulators, *steps):
    """Each step is a joint and its angle, or a word that is typed."""
    waiting = iter(steps)

    def readline():
        if isinstance(step := next(waiting, ""), str):
            return step
        [emulator] = (emulator for emulator in emulators if step[0] in emulator.servos)
        emulator.turn(*step)
        return "\n"

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(readline=readline))


def test_scan_names_a_supply_that_is_too_high(servos, tmp_path):
    """Feetech's memory table: the 7.4 V STS3215 sets its alarm above 8 V."""
    with served(tmp_path, wiring("feetech").with_model("STS3215"), volts=12.0) as emulator:
        status, found, err = scan_at_once(servos, "feetech", emulator)
    assert (status, {row["model"] for row in found["servos"]}) == (1, {"STS3215"})
    assert "id 2 is on 12 V and made for 4 to 8 V; switch the power off" in err
    assert not (tmp_path / "servos.yaml").exists()


def test_two_buses_a_wheel_and_a_sliding_gripper(servos, tmp_path, monkeypatch):
    (tmp_path / "arm.urdf").write_text(GRIPPING_ARM)
    model = load_model(tmp_path / "arm.urdf")
    old = ServoMap(servos=(Servo("lift", 1, "AX-12A", -1, 500), Servo("bend", 2, "AX-12A", 1, 520)))
    finger = Servo("finger", 1, "XM430-W350", -1, 2500, -0.02, 0.02, ratio=50.0)
    new = ServoMap(servos=(finger, Servo("pan", 9, "XL430-W250")))
    with served(tmp_path, new, model, "a") as a, served(tmp_path, old, model, "b") as b:
        wheel = a.servos["pan"]
        wheel.put(11, "B", 1)
        assert "id 9: set up as wheels" in scan_at_once(servos, "dynamixel", a, b)[2]
        sweeps = [(joint, angle) for joint in ("lift", "bend") for angle in (0, 1.5, -1.5)]
        posing(monkeypatch, (a, b), "skip", *sweeps, ("finger", 0.02), ("finger", -0.02))
        assert servos("calibrate", "--urdf", "arm.urdf")[0] == 0
        got = {servo.joint: servo for servo in load_map(tmp_path / "servos.yaml").servos}
        for real in (*old.servos, finger):
            facts = [(s.direction, s.offset, s.ratio) for s in (got[real.joint], real)]
            assert facts[0] == pytest.approx(facts[1], rel=0.002)
        assert [joint for joint in got if got[joint].gripper] == ["finger"]
        robot = open_robot("dynamixel", Connection(model.joints, patience=BUS_TIMEOUT))
        robot.enable()
        robot.close()
        assert robot.joints.names == ("lift", "bend", "finger")
        assert robot.joints.grippers == ("finger",)
        assert (wheel.get(11), wheel.get(64)) == (1, 0)


def test_a_gripper_that_the_urdf_does_not_show_is_asked_for(servos, tmp_path, monkeypatch):
    wiring = ServoMap(servos=(Servo("l_elbow_pitch", 1, "STS3215"),))
    with served(tmp_path, wiring, load_model()) as emulator:
        save_map(tmp_path / "servos.yaml", emulator.verified_map())
        posing(monkeypatch, (), "yes")
        assert "Is l_elbow_pitch a gripper?" in servos("calibrate")[2]
    [servo] = load_map(tmp_path / "servos.yaml").servos
    assert servo.gripper


def test_lerobots_koch_offsets_are_imported_only_in_its_own_mode(servos, tmp_path):
    """koch_follower.py sets mode 4. e-Manual: mode 3 ignores a homing offset beyond ±1,024."""
    with served(tmp_path, wiring("dynamixel")) as emulator:
        for servo in emulator.servos.values():
            servo.put(20, "i", -1500)
        save_map(tmp_path / "servos.yaml", emulator.verified_map())
        file = lerobot_file(tmp_path / "koch.json", emulator, homing_offset=-1500)
        words = ("calibrate", "--urdf", ARM_URDF, "--lerobot", file, "--joints", "none")
        assert "ignores its homing offset of -1500" in servos(*words)[2]
        where = ("--port", emulator.terminal.link, "--baud", 1_000_000)
        assert servos("setup", *where, "--mode", "extended")[0] == 0
        assert [servo.get(11) for servo in emulator.servos.values()] == [4] * 3
        assert "ignores" not in servos(*words)[2]


def test_scan_keeps_an_existing_map(map_path, servos):
    before = map_path.read_text()
    assert servos("scan", "-o", map_path)[0] == 1
    assert map_path.read_text() == before


def test_the_emulate_command_serves_a_port_and_obeys_its_console(servos, tmp_path):
    save_map(tmp_path / "wiring.yaml", msgspec.structs.replace(wiring("dynamixel"), port="/unused"))
    words = f"-m colbag servos emulate wiring.yaml --urdf {ARM_URDF} --model sts3215 -o servos.yaml"
    with subprocess.Popen([sys.executable, *words.split()], stdin=subprocess.PIPE) as process:
        try:
            wait_until((tmp_path / "servos.yaml").exists, "the emulator")
            process.stdin.write(b"turn elbow -1\n")
            process.stdin.flush()
            wait_until(lambda: servos("check")[1]["servos"][2]["position_rad"] < -0.99, "the turn")
            assert load_map(tmp_path / "servos.yaml").servos[0].rating is MODELS["STS3215"]
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
    assert not (tmp_path / "emulated_port").is_symlink()
