"""Look at a robot without writing to it: live readings, problems, and what slows it down."""

from pathlib import Path
from typing import Any

import numpy as np

from colbag.robots import rigid_body as rb
from colbag.robots.anatomy import find_anatomy
from colbag.robots.model import RobotModel
from colbag.robots.servos.bus import Bus
from colbag.robots.servos.inspection import Inspection, unverified_message
from colbag.robots.servos.servo_map import Servo, ServoMap
from colbag.robots.servos.units import Units
from colbag.robots.servos.workbench import Workbench

_SLOW_ADAPTER = 0.008  # s for a round trip; half of what an FTDI adapter takes as it comes
_SLOW_RETURN = 25  # in 2 µs
_HEAVY = 0.3  # of full effort. Gears lose so much that lifting takes twice what holding does.
_COLUMNS = ("position_rad", "effort_nm", "max_effort_nm", "celsius", "volts", "mode", "torque")


def look(bench: Workbench) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a row for each servo, and all that would keep the robot from being enabled."""
    found, rows = bench.inspect(), []
    problems = list(found.problems)
    for servo in bench.servo_map.servos:
        values: list[object] = [None] * len(_COLUMNS)
        if servo.place in found.settings:
            values = _readings(servo, found)
            if bits := found.of(servo)["errors"]:
                problems.append(f"{servo} has a {servo.rating.family.name_errors(bits)}")
        rows.append(
            {"joint": servo.joint, "id": servo.id, **dict(zip(_COLUMNS, values, strict=True))}
        )
    if unverified := found.unverified(bench.servo_map):
        problems.append(unverified_message(unverified))
    return rows, problems


def _readings(servo: Servo, found: Inspection) -> list[object]:
    units, settings = Units([servo], found), found.of(servo)
    position, _, effort = units.decode(units.stored, units.stored["torque"] > 0)
    return [
        *(round(float(value[0]), 3) or 0.0 for value in (position, effort, units.max_effort)),
        settings["temperature"],
        settings["voltage"] / 10,
        found.behaviour(servo).mode,
        "on" if settings["torque"] else "off",
    ]


def too_weak(model: RobotModel, servo_map: ServoMap, found: Inspection) -> list[str]:
    """Name the servos that can hardly lift their own arm from the URDF's zero pose."""
    anatomy, names = find_anatomy(model), model.joints.names
    tree, (still, weight) = rb.build_tree(model, names)[0], np.zeros((2, len(names)))
    rb.place(tree, work := tree.workspace(), anatomy.rest)
    rb.inverse_dynamics(tree, work, still, still, weight)
    loads = {names[j]: abs(weight[j]) for arm in anatomy.arms for j in arm.joints}
    shares = {
        servo.joint: loads[servo.joint] / Units([servo], found).max_effort[0]
        for servo in found.present(servo_map)
        if servo.joint in loads
    }
    return [
        f"{joint} needs {share:.0%} of its full effort for the arm's own weight, so it will run "
        "hot and may stop the calibration motion; lighten the arm, or use a stronger servo"
        for joint, share in shares.items()
        if share > _HEAVY
    ]


def slowness(bench: Workbench, found: Inspection) -> list[str]:
    """Return what keeps the control rate down, with its cure."""
    advice = []
    for bus, servo_map in bench.buses:
        servos = found.present(servo_map)
        if late := [str(s.id) for s in servos if found.of(s)["return_delay"] > _SLOW_RETURN]:
            advice.append(f"id {', '.join(late)}: a long return delay; run `colbag servos setup`")
        advice += _slow_adapter(bus, servos[0].id) if servos else []
    return advice


def _slow_adapter(bus: Bus, servo_id: int) -> list[str]:
    if (latency := bus.latency(servo_id)) <= _SLOW_ADAPTER:
        return []
    timer = f"/sys/bus/usb-serial/devices/{Path(bus.port).resolve().name}/latency_timer"
    delay = f"the USB adapter delays each answer by {1000 * latency:.0f} ms"
    return [f"{delay}; run `echo 1 | sudo tee {timer}`"]
