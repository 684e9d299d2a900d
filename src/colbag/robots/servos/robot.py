"""The servos of one bus, behind the Robot interface."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from colbag.errors import ColbagError
from colbag.numeric import Bools, Floats
from colbag.robots.checks import HORIZON, reading_problems, within_reach
from colbag.robots.interface import CALIBRATION_ONLY, Joints, Reading
from colbag.robots.servos.bus import Bus, PortError, Reply
from colbag.robots.servos.dynamixel.protocol2 import WATCHDOG_UNIT
from colbag.robots.servos.holding import Holding
from colbag.robots.servos.inspection import inspect, unverified_message
from colbag.robots.servos.sampler import Sampler
from colbag.robots.servos.servo_map import ServoMap
from colbag.robots.servos.strain import Strain, Thermometers
from colbag.robots.servos.supply import other_supply
from colbag.robots.servos.tables import VOLTAGE_BIT
from colbag.robots.servos.units import Units

DEFAULT_WATCHDOG = 0.1  # s without a packet, after which a Dynamixel stops by itself

_COOL = 5.0  # K below its shutdown that a servo must be, to be enabled
_STALE = 0.25  # s after which a measured position is no place to hold
_FIXED = ("min_position", "max_position", "max_effort", "mode")  # while the driver runs

_log = logging.getLogger(__name__)

Writes = dict[str, Floats]
"""Registers in the order in which they are written, with NaN for a servo that is left out."""


class ServoRobot:
    """One read and one write a cycle. On any fault it goes to the safe state itself.

    Opening it writes nothing to the servos.
    """

    def __init__(
        self,
        bus: Bus,
        servo_map: ServoMap,
        limits: Joints | None = None,
        *,
        watchdog: float = DEFAULT_WATCHDOG,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """``limits`` are the URDF's: they order the joints, and narrow the map's own limits."""
        self.bus, self._map, self._clock = bus, servo_map, clock
        self._watchdog = min(max(round(watchdog / WATCHDOG_UNIT), 1), 127)
        self._servos = list(servo_map.servos)
        if limits:
            if strangers := [s.joint for s in self._servos if s.joint not in limits.names]:
                raise ColbagError(
                    f"the servo map has {', '.join(strangers)}, and the URDF's joints are "
                    f"{', '.join(limits.names)}"
                )
            self._servos.sort(key=lambda servo: limits.names.index(servo.joint))
        self._ids = [servo.id for servo in self._servos]
        self._found = inspect(bus, servo_map)
        self._found.require_sound(bus.port)
        self._units = units = Units(self._servos, self._found)
        self._joints = self._narrowest(limits)
        self._sampler = Sampler(bus, self._servos, units)
        self._thermometers, self._strain = Thermometers(units), Strain(units)
        self._holding = Holding(units, np.array([servo.gripper for servo in self._servos]))
        self._nowhere = np.full(len(self._ids), np.nan)

        self._enabled = False
        self._position = units.position(units.stored["position"])
        self._velocity, self._effort = np.zeros((2, len(self._ids)))
        self._measured_at = np.full(len(self._ids), -np.inf)
        self._goal = np.where(self._sampler.powered, units.goals(units.stored["goal"]), np.nan)
        self._written: Writes = {}
        """What the servos were given, and must keep."""
        self._unsettled: Bools = np.zeros(len(self._ids), bool)
        """The servos that have not been seen to take the safe state yet."""
        self._switched_off: Bools = np.zeros(len(self._ids), bool)

    @property
    def joints(self) -> Joints:
        return self._joints

    @property
    def goal(self) -> Floats:
        """The goals that the servos hold now: NaN for one without torque."""
        return np.asarray(np.where(self._sampler.powered, self._goal, np.nan))

    @property
    def control_rate(self) -> float:
        """The cycles a second that the bus can carry, up to 200."""
        return self._sampler.rate

    @property
    def setup(self) -> str:
        """Changes with a servo's model, mounting, effort limit or supply, and not with the port."""
        found = self._found
        mountings = " ".join(f"{s.seal(found.identity(s))}/{s.effort_limit}" for s in self._servos)
        motors = [
            f"{s.id}:{s.rating.stall_torque:.3g}/{s.p_gain or found.of(s)['gain']}"
            for s in self._servos
            if s.rating.measured or s.rating.supply_current  # not by the data sheet alone
        ]
        motors += [
            f"{s.id}@{volts:g}V"
            for s in self._servos
            if (volts := other_supply(s.rating, found.of(s)["voltage"] / 10))
        ]
        return f"{mountings}{CALIBRATION_ONLY}{' '.join(motors)}" if motors else mountings

    def _narrowest(self, urdf: Joints | None) -> Joints:
        units, names = self._units, tuple(servo.joint for servo in self._servos)
        lower, upper = units.own_limits()
        lower = np.maximum(lower, [servo.lower for servo in self._servos])
        upper = np.minimum(upper, [servo.upper for servo in self._servos])
        speed = units.max_speed
        if urdf:
            rows = [urdf.names.index(name) for name in names]
            lower, upper = np.maximum(lower, urdf.lower[rows]), np.minimum(upper, urdf.upper[rows])
            speed = np.minimum(speed, urdf.max_speed[rows])
        if stuck := [name for name, room in zip(names, upper - lower, strict=True) if room <= 0]:
            raise ColbagError(
                f"{', '.join(stuck)}: the limits of the servo map, of the URDF and of the servo "
                "itself leave no room to move"
            )
        # A goal lies at most HORIZON ahead, and a position loop gives no more than that draws.
        effort = np.minimum(units.max_effort, units.stiffness * HORIZON * speed)
        if weak := [names[j] for j in np.flatnonzero(effort < units.max_effort / 2)]:
            _log.warning(
                "%s can use less than half of their effort; raise their speed limit in the URDF, "
                "or their P gain",
                ", ".join(weak),
            )
        grippers = tuple(servo.joint for servo in self._servos if servo.gripper)
        shutdown = units.stored["temperature_limit"]
        return Joints(names, lower, upper, speed, effort, shutdown, grippers=grippers)

    def read(self) -> Reading:
        sampler, spoilt, stamp = self._sampler, self.bus.bad_packets, time.time()
        replies: dict[int, Reply] = {}
        try:
            sampler.watch(self._clock())
            stamp = time.time()
            replies = sampler.sample()
            silence = "bad checksums" if self.bus.bad_packets > spoilt else "no answer"
        except PortError as error:
            sampler.lose()
            silence = str(error)
        now, raw = self._clock(), sampler.raw
        position, velocity, effort = self._units.decode(raw, sampler.powered)
        answered = np.isfinite(position)
        self._position = np.where(answered, position, self._position)
        self._velocity, self._effort = velocity, effort
        self._measured_at[answered] = now
        gaps = 0.0 * position
        hot = self._thermometers.update(raw["temperature"] + gaps, now)
        temperature, voltage = self._thermometers.believed + gaps, raw["voltage"] / 10 + gaps

        lag = self._goal - position if self._enabled else self._nowhere
        faults = self._strain.update(lag, velocity, effort, self._units.duty(raw), now)
        faults |= self._changed_settings() | dict.fromkeys(np.flatnonzero(~answered), silence)
        with suppress(PortError):  # the next read reports it
            harmed, unwell = self._hardware_errors(replies)
            harmed |= {
                j: f"overheated ({temperature[j]:.0f} °C)" for j in np.flatnonzero(hot).tolist()
            }
            faults |= unwell | {j: f"{cause}; torque is off" for j, cause in harmed.items()}
            if harmed:
                self._switch_off(np.isin(np.arange(len(self._ids)), list(harmed)))
            if faults and self._enabled:
                self._stop_obeying()
            if self._holding.easing.any():
                self._ease(now)
            if self._unsettled.any():
                self._settle(answered)
        named = {self._joints.names[j]: faults[j] for j in sorted(faults)}
        return Reading(stamp, position, velocity, effort, temperature, voltage, named)

    def _changed_settings(self) -> dict[int, str]:
        """Torque, limits and watchdog lie in RAM, so a dip in the supply undoes them in silence."""
        faults: dict[int, str] = {}
        for name, seen in self._sampler.watched.items():
            if name in self._written:
                wanted = self._written[name]
                differs = (np.abs(seen - wanted) > 0) & ~(self._unsettled | self._switched_off)
                for j in np.flatnonzero(differs).tolist():
                    tripped = name == "watchdog" and seen[j] < 0
                    lost = f"has restarted, or lost its {name.replace('_', ' ')}"
                    faults.setdefault(j, "stopped by its bus watchdog" if tripped else lost)
        for j in faults:
            self._unsettled[j] = True
            self._goal[j] = np.nan  # it may have sunk meanwhile, and must not jump back
        return faults

    def _hardware_errors(
        self, replies: Mapping[int, Reply]
    ) -> tuple[dict[int, str], dict[int, str]]:
        """Return the servos that must lose their torque, and the faulted ones that may keep it."""
        harmed: dict[int, str] = {}
        unwell: dict[int, str] = {}
        if alerting := {i: reply for i, reply in replies.items() if reply.alert}:
            bits, torque = self.bus.errors(alerting), self.bus.read("torque", list(alerting))
            for i in alerting:
                # A sagging supply flags every servo, and switching all off would drop the robot.
                kind = unwell if bits.get(i) == 1 << VOLTAGE_BIT and torque.get(i) else harmed
                kind[self._ids.index(i)] = self.bus.FAMILY.name_errors(bits.get(i, 0))
        return harmed, unwell

    def enable(self) -> None:
        self.check_fitness()
        self.power_up()

    def check_fitness(self) -> None:
        """The first half of ``enable``: raise ColbagError if the robot is not fit to move."""
        found = inspect(self.bus, self._map)
        found.require_sound(self.bus.port)
        if unverified := found.unverified(self._map):
            raise ColbagError(unverified_message(unverified))
        reading, units = self.read(), self._units
        problems = reading_problems(reading, self._joints)
        for j, servo in enumerate(self._servos):
            now, before = found.of(servo), self._found.of(servo)
            fixed = _FIXED if servo.p_gain else (*_FIXED, "gain")
            if changed := [name for name in fixed if now.get(name) != before.get(name)]:
                words = ", ".join(changed).replace("_", " ")
                problems.append(f"{servo} has another {words} than at the start; restart colbag")
            if reading.temperature[j] >= self._joints.max_temperature[j] - _COOL:
                problems.append(f"{servo} must cool from {reading.temperature[j]:.0f} °C")
            if units.keeps_turns[j] and units.lost_turns[j]:
                problems.append(f"{servo} has counted a whole turn; switch its power off and on")
        if problems:
            raise ColbagError("; ".join(problems))
        self._sampler.raw["torque"] = np.array([found.of(s)["torque"] for s in self._servos], float)
        self._goal = units.goals(np.array([found.of(s)["goal"] for s in self._servos], float))

    def power_up(self) -> None:
        """The second half of ``enable``."""
        everyone = np.ones(len(self._ids), bool)
        goal, _ = self._steady_goal()
        writes = self._settings(goal, np.ones(len(goal)))
        try:
            packed = self._sampler.prepare()
            for name, values in [*writes.items(), ("watchdog", everyone * self._watchdog)]:
                if name in self.bus.FAMILY.registers and (
                    refused := self.bus.write_checked(name, self._by_id(values, everyone))
                ):
                    who = ", ".join(str(servo) for servo in self._servos if servo.id in refused)
                    raise ColbagError(f"{who} did not accept a new {name.replace('_', ' ')}")
        except ColbagError:
            with suppress(PortError):  # those that have torque hold, and the others get none
                torque = self.bus.read("torque", self._ids)
                self._switched_off = np.array([not torque.get(i, 1) for i in self._ids])
                self._stop_obeying()
            raise
        if packed:
            self._sampler.hasten()
        self._written = {
            **self._units.stored,
            **writes,
            "gain": self._units.stored["gain"],
            "watchdog": everyone * self._watchdog,
        }
        for name in ("voltage", "temperature"):
            del self._written[name]
        self._goal, self._sampler.raw["torque"] = goal, writes["torque"]
        self._unsettled, self._switched_off = ~everyone, ~everyone
        self._enabled, self._holding.easing = True, ~everyone

    def _steady_goal(self) -> tuple[Floats, Floats]:
        return self._holding.steady(self.goal, self._position, self._velocity, self._effort)

    def _settings(self, goal: Floats, effort: Floats) -> Writes:
        """Limits come before the goal, which switches some servos on, and that before torque."""
        units, family, zeros = self._units, self.bus.FAMILY, np.zeros(len(goal))
        current = units.stored.get("max_current", zeros)
        gain = np.array([servo.p_gain or np.nan for servo in self._servos])
        writes = {
            "watchdog": zeros,  # or goals may be read-only
            "acceleration": zeros,
            "damping": gain,  # D as high as P, as ROBOTIS sets it
            "gain": gain,
            "speed_limit": units.speed_registers(self._joints.max_speed),
            "current_limit": np.where(units.limits_current, current, np.nan),
            "effort_limit": np.floor(effort * units.allowed * family.full_drive + 1e-6),
            "goal": units.goal_registers(goal),
            "torque": zeros + 1,
        }
        return {name: values for name, values in writes.items() if name in family.registers}

    def _by_id(self, values: Floats, chosen: Bools) -> dict[int, int]:
        rows = zip(self._ids, values.tolist(), (chosen & np.isfinite(values)).tolist(), strict=True)
        return {i: int(value) for i, value, wanted in rows if wanted}

    def command(self, position: Floats) -> None:
        if not self._enabled:
            return
        wanted = within_reach(position, self._position, self._joints)
        self._goal = np.where(np.isfinite(position), wanted, self._goal)
        registers = self._units.goal_registers(self._goal)
        with suppress(PortError):  # the next read reports it
            self.bus.write("goal", self._by_id(registers, ~self._switched_off))

    def hold(self) -> None:
        if self._enabled:
            self._stop_obeying()
            self.read()  # reading settles those that answer

    def _stop_obeying(self) -> None:
        self._enabled = False
        self._unsettled = ~self._switched_off
        with suppress(PortError):  # a servo whose answers are lost may still hear
            self._write_hold(self._unsettled & (self._clock() - self._measured_at < _STALE))
        self._holding.start_trial(self.goal, self._position, self._clock())

    def _ease(self, now: float) -> None:
        tried = self._holding.easing & ~self._switched_off
        self._goal = self._holding.ease(self._goal, self._position, now)
        self.bus.write("goal", self._by_id(self._units.goal_registers(self._goal), tried))

    def _write_hold(self, chosen: Bools) -> Writes:
        goal, effort = self._steady_goal()
        self._goal = np.where(chosen, goal, self._goal)
        writes = self._settings(goal, effort)
        for name, values in writes.items():
            self._written[name] = np.where(chosen, values, self._written.get(name, self._nowhere))
            self.bus.write(name, self._by_id(values, chosen))
        return writes

    def _settle(self, answered: Bools) -> None:
        """Write the safe state to each servo until it is seen to have taken it."""
        pending = self._unsettled & answered
        if not pending.any():
            return
        for name in (
            *_FIXED,
            "gain",
            "drive_mode",
            "homing_offset",
        ):  # named once; `enable` refuses them
            if name in self._written:
                self._written[name] = np.where(pending, np.nan, self._written[name])
        wanted = self._by_id(self._write_hold(pending)["goal"], pending)
        taken = self.bus.read("goal", list(wanted))
        done = np.array([i in taken and taken[i] == wanted[i] for i in self._ids])
        self._unsettled = self._unsettled & ~done
        self._sampler.raw["torque"] = np.where(done, 1.0, self._sampler.raw["torque"])

    def release(self) -> None:
        """Switch all torque off at once: the robot falls."""
        self._enabled = False
        everyone = np.ones(len(self._ids), bool)
        self._unsettled, self._switched_off = ~everyone, ~everyone
        self._written = {}
        self._switch_off(everyone)
        if stubborn := [str(self._servos[j]) for j in np.flatnonzero(~self._switched_off)]:
            raise ColbagError(f"{', '.join(stubborn)} may still have torque")

    def _switch_off(self, chosen: Bools) -> None:
        if (chosen := chosen & ~self._switched_off).any():
            self._unsettled = self._unsettled & ~chosen
            still_on = self.bus.write_checked("torque", self._by_id(np.zeros(len(chosen)), chosen))
            self._switched_off = self._switched_off | (chosen & ~np.isin(self._ids, still_on))
            self._sampler.raw["torque"] = self._sampler.raw["torque"] * ~self._switched_off

    def close(self) -> None:
        self.hold()
        while self._holding.easing.any():  # ends within a second, whatever the servos answer
            time.sleep(1 / self.control_rate)
            self.read()
        self.bus.close()
