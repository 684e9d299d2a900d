"""``colbag servos``: from an unopened servo to a verified map, and an emulator to rehearse on."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from colbag.cli import options
from colbag.errors import ColbagError

if TYPE_CHECKING:
    from colbag.robots.servos.discovery import Found
    from colbag.robots.servos.mounting import MountingCalibration
    from colbag.robots.servos.servo_map import Servo
    from colbag.robots.servos.workbench import Workbench

_REFRESH = 0.2  # s between two live tables
_ATTEMPTS = 3  # for each joint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(function: Callable[..., int | None], with_map: bool) -> argparse.ArgumentParser:
        summary = (function.__doc__ or "").rstrip(".")
        sub = actions.add_parser(function.__name__[1:], help=summary, description=summary)
        sub.set_defaults(function=function)
        if with_map:
            sub.add_argument(
                "map", type=Path, nargs="?", default=Path("servos.yaml"), metavar="MAP"
            )
            sub.add_argument("--port", metavar="DEVICE", help="instead of the map's")
        else:
            sub.add_argument("--port", metavar="DEVICE", nargs="+", default=["/dev/ttyUSB0"])
            sub.add_argument("--backend", choices=("dynamixel", "feetech"), help="try one maker")
            sub.add_argument(
                "--baud", type=options.natural, nargs="+", default=(), help="rates to search at"
            )
        if function is not _emulate:
            sub.add_argument(
                "--timeout",
                type=options.positive,
                default=0.05,
                metavar="S",
                help="how late an answer may be",
            )
        options.add_json(sub)
        return sub

    setup = action(_setup, with_map=False)
    setup.add_argument("--id", type=options.natural, help="for the only servo that is connected")
    setup.add_argument("--new-baud", type=options.natural, default=1_000_000, metavar="BAUD")
    setup.add_argument("--mode", choices=("position", "extended", "current"), help="default: keep")
    setup.add_argument("--only", type=options.natural, nargs="+", metavar="ID", help="default: all")

    scan = action(_scan, with_map=False)
    scan.add_argument("-o", "--output", type=Path, metavar="MAP", help="default: servos.yaml")

    calibrate = action(_calibrate, with_map=True)
    calibrate.add_argument("--joints", nargs="+", metavar="JOINT", help="default: the unverified")
    calibrate.add_argument("--lerobot", type=Path, metavar="F", help="import this calibration")
    calibrate.add_argument(
        "--grippers", nargs="*", metavar="JOINT", help="default: found in the URDF, or asked for"
    )

    check = action(_check, with_map=True)
    check.add_argument("--release", action="store_true", help="switch torque off: the robot falls")
    check.add_argument("--once", action="store_true", help="show one reading, even in a terminal")

    emulate = action(_emulate, with_map=True)
    emulate.add_argument("-o", "--output", type=Path, metavar="MAP", help="write a verified map")
    emulate.add_argument("--model", help="make every servo this model")
    emulate.add_argument("--volts", type=options.positive, help="the supply; default: the rated")
    emulate.add_argument("--base", choices=("auto", "fixed", "floating"), default="auto")
    emulate.add_argument("--latency", type=options.positive, default=0.001, metavar="S")
    emulate.add_argument("--duration", type=options.positive, metavar="S", help="stop after this")
    options.add_seed(emulate)
    for sub in (calibrate, emulate):
        robot = sub.add_mutually_exclusive_group()
        robot.add_argument("--urdf", type=Path, metavar="F", help="your robot's description")
        robot.add_argument("--robot", choices=("humanoid", "so101"), help="default: humanoid")


def run(arguments: argparse.Namespace) -> int | None:
    status: int | None = arguments.function(arguments)
    return status


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _show(arguments: argparse.Namespace, rows: list[dict[str, Any]], **more: object) -> None:
    if arguments.json:
        options.print_json({"servos": rows, **more})
    else:
        options.print_table(rows)


def _refuse_to_overwrite(path: Path | None) -> None:
    if path and path.exists():
        raise ColbagError(f"{path}: exists, and may hold a calibration; remove it, or name another")


def _search(arguments: argparse.Namespace, port: str) -> "list[Found]":
    from colbag.robots.servos.discovery import scan
    from colbag.robots.servos.makers import families_of

    return scan(port, families_of(arguments.backend), arguments.baud, arguments.timeout)


def _show_found(arguments: argparse.Namespace, found: "list[Found]") -> None:
    rows = [
        {
            **({"port": servo.port} if len(arguments.port) > 1 else {}),
            "id": servo.id,
            "model": servo.model.name if servo.model else f"unknown ({servo.settings['model']})",
            "baud_rate": servo.baud_rate,
            "load": servo.model and ("current" if servo.model.senses_torque else "estimated"),
            "volts": servo.settings["voltage"] / 10,
            "mode": servo.mode,
        }
        for servo in found
    ]
    _show(arguments, rows, backend=found[0].family.maker)


def _open(arguments: argparse.Namespace) -> "Workbench":
    from colbag.robots.servos.servo_map import load_map
    from colbag.robots.servos.workbench import Workbench

    return Workbench(load_map(arguments.map), arguments.port or "", arguments.timeout)


def _setup(arguments: argparse.Namespace) -> None:
    """store an id, the baud rate, a position mode and quick answers in servos"""
    from colbag.robots.servos.discovery import set_up
    from colbag.robots.servos.tables import MAX_ID

    if (arguments.id or 0) > MAX_ID:
        raise ColbagError(f"--id {arguments.id}: ids run from 0 to {MAX_ID}")
    done = []
    for port in arguments.port:
        found = [s for s in _search(arguments, port) if s.id in (arguments.only or [s.id])]
        if not found:
            raise ColbagError(f"{port}: none of the ids of --only answers")
        done += set_up(found, arguments.new_baud, arguments.id, arguments.mode, arguments.timeout)
    _show_found(arguments, done)


def _scan(arguments: argparse.Namespace) -> None:
    """find ids and models, and write a starter map"""
    from colbag.robots.servos.discovery import starter_map
    from colbag.robots.servos.servo_map import DEFAULT_MAP, save_map

    _refuse_to_overwrite(arguments.output)
    found = [servo for port in dict.fromkeys(arguments.port) for servo in _search(arguments, port)]
    _show_found(arguments, found)
    if problems := [servo.problem for servo in found if servo.problem]:
        raise ColbagError("; ".join(problems))
    if wheels := [str(servo.id) for servo in found if servo.mode == "wheel"]:
        _tell(f"id {', '.join(wheels)}: set up as wheels, which colbag leaves alone")
    output = arguments.output or DEFAULT_MAP
    if output.exists():
        _tell(f"{output} exists and was kept; -o names another")
    else:
        save_map(output, starter_map(found))
        _tell(f"wrote {output}; next: colbag servos calibrate {output}")


class _SkipError(ColbagError):
    """The person wants no servo for this joint."""


def _ask(instruction: str) -> None:
    _tell(f"{instruction}, then press Enter.")
    if not (answer := sys.stdin.readline()):
        raise ColbagError("the input ended; run the command again to go on with the other joints")
    if answer.strip().lower() == "skip":
        raise _SkipError("skipped")


def _calibrate(arguments: argparse.Namespace) -> None:
    """measure direction, offset and limits as you move each joint by hand"""
    import msgspec

    from colbag.robots.model import load_model
    from colbag.robots.servos.checkup import too_weak
    from colbag.robots.servos.lerobot import read_lerobot, with_lerobot
    from colbag.robots.servos.mounting import MountingCalibration
    from colbag.robots.servos.servo_map import save_map

    model = load_model(arguments.urdf or arguments.robot)
    motors = read_lerobot(arguments.lerobot) if arguments.lerobot else {}
    with _open(arguments) as bench:
        session = MountingCalibration(bench, model, _ask)
        if motors:
            session.servo_map = with_lerobot(bench.servo_map, motors, model.joints, session.found)
            save_map(arguments.map, session.servo_map)
        _tell("Left, right and front are the robot's own. Type skip to leave a joint alone.")
        for joint in arguments.joints or list(motors) or session.remaining():
            if arguments.joints or joint in session.remaining():
                _try_joint(session.confirm_direction if motors else session.measure, joint)
                save_map(arguments.map, session.servo_map)
    spare = [] if arguments.joints else session.unnamed()
    if spare and (kept := tuple(s for s in session.servo_map.servos if s not in spare)):
        session.servo_map = msgspec.structs.replace(session.servo_map, servos=kept)
        _tell(f"no joint is left for id {', '.join(str(s.id) for s in spare)}; left alone")
    session.mark_grippers(_grippers(session) if arguments.grippers is None else arguments.grippers)
    save_map(arguments.map, session.servo_map)
    _show(arguments, [msgspec.structs.asdict(servo) for servo in session.servo_map.servos])
    for warning in too_weak(model, session.servo_map, session.found):
        _tell(warning)
    left = session.found.unverified(session.servo_map)
    _tell(f"still unverified: {', '.join(map(str, left))}" if left else "every servo is verified")


def _grippers(session: "MountingCalibration") -> list[str]:
    grippers, doubtful = session.grippers()
    for joint in doubtful:
        _tell(f"Is {joint} a gripper? Type yes, or just press Enter.")
        grippers += [joint] * sys.stdin.readline().strip().lower().startswith("y")
    return grippers


def _try_joint(measure: "Callable[[str], Servo]", joint: str) -> None:
    from colbag.robots.servos.mounting import PoseError

    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            servo = measure(joint)
        except _SkipError:
            return
        except PoseError as error:
            if not attempts_left:
                raise
            _tell(f"{error}. Once more:")
        else:
            _tell(f"{servo}: from {servo.lower:.3g} to {servo.upper:.3g}")
            return


def _check(arguments: argparse.Namespace) -> int:
    """show live readings, and name everything that is wrong"""
    from colbag.robots.servos.checkup import look, slowness

    with _open(arguments) as bench:
        found = bench.inspect()
        advice = slowness(bench, found)
        if arguments.release:
            bench.release(found)
        live = sys.stdout.isatty() and not (arguments.once or arguments.json)
        problems: list[str] = []
        with suppress(KeyboardInterrupt):
            while True:
                rows, problems = look(bench)
                if live:
                    print("\033[H\033[J", end="")
                _show(arguments, rows, problems=problems, advice=advice)
                _tell("\n".join([*problems, *advice]) or "no problem found")
                if not live:
                    break
                time.sleep(_REFRESH)
    return 1 if problems else 0


def _emulate(arguments: argparse.Namespace) -> None:
    """serve an emulated robot that is wired as a map says, to rehearse on"""
    from colbag.robots.model import load_model
    from colbag.robots.servos.emulator import console
    from colbag.robots.servos.emulator.emulator import Emulator
    from colbag.robots.servos.servo_map import load_map, save_map

    _refuse_to_overwrite(arguments.output)
    wiring = load_map(arguments.map)
    if arguments.model:
        wiring = wiring.with_model(arguments.model)
    link = Path(arguments.port or "emulated_port").expanduser().absolute()
    model = load_model(arguments.urdf or arguments.robot)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = {"base": arguments.base, "seed": arguments.seed, "latency": arguments.latency}
    with Emulator(model, wiring, link, volts=arguments.volts, **settings) as emulator:

        def listen() -> None:
            with open(sys.stdin.fileno(), errors="replace", closefd=False) as typed:
                for line in typed:
                    try:
                        if shown := console.carry_out(emulator, line):
                            _tell(shown)
                    except ColbagError as error:
                        _tell(str(error))

        if arguments.output:
            save_map(arguments.output, emulator.verified_map())
        _tell(f"{console.HELP}\n{len(wiring.servos)} {wiring.family.name} servos are on {link}")
        threading.Thread(target=listen, daemon=True).start()
        with suppress(KeyboardInterrupt):
            threading.Event().wait(arguments.duration and min(arguments.duration, 1e9))
    if arguments.json:
        options.print_json({"port": str(link), "packets": emulator.instructions.total()})
