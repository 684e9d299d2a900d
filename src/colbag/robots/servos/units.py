"""Between registers and SI units, for all servos of a bus at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from colbag.numeric import Bools, Floats
from colbag.robots.servos.inspection import Inspection
from colbag.robots.servos.servo_map import Servo
from colbag.robots.servos.supply import counted_volts

Registers = Mapping[str, Floats]
"""A value for each servo, by the register's name."""


class Units:
    """Every array is in the order of ``servos``, and in the joints' units unless it says so."""

    def __init__(self, servos: Sequence[Servo], found: Inspection) -> None:
        self._family = servos[0].rating.family
        self.stored: Registers = {
            name: np.array([found.of(servo)[name] for servo in servos], float)
            for name in self._family.registers
        }
        """As they were inspected."""
        models, ways = [s.rating for s in servos], [found.behaviour(s) for s in servos]
        ratio = np.array([servo.ratio for servo in servos])
        direction = np.array([servo.direction for servo in servos])
        self._offset = np.array([servo.offset for servo in servos])
        self._tick = direction * np.array([servo.tick for servo in servos])
        self._speed_unit = direction * np.array([way.speed_unit for way in ways]) / ratio
        self._volts = np.array([model.volts for model in models])
        self._current_unit = np.array([(m.current_unit or 0) / m.stall_current for m in models])
        self._drive_unit = direction * self._family.drive_sign / self._family.full_drive
        self._direction = direction
        self.ratio = ratio
        self.senses_torque = np.array([model.senses_torque for model in models])
        self.stall_torque = ratio * [model.stall_torque for model in models]
        """At the rated voltage, as is ``free_speed``."""
        self.free_speed = np.array([model.free_speed for model in models]) / ratio
        self.gain = ratio * [way.gain for way in ways]
        self.many_turns = np.array([way.mode != "position" for way in ways])
        self.limits_current = np.array([way.mode == "current" for way in ways])
        self._timed = np.array([way.timed for way in ways])
        self.keeps_turns = np.array([way.keeps_turns for way in ways])

        wanted = [servo.effort_limit for servo in servos]
        self.allowed = np.minimum(wanted, self.stored["max_effort"] / self._family.full_drive)
        """The duty that each servo may use."""
        volts = self.stored["voltage"] / 10
        supply, duty = volts / self._volts, np.minimum(self.allowed, [m.max_duty for m in models])
        self.max_speed = self.free_speed * (supply * duty)
        share = np.array(list(map(counted_volts, models, volts))) / self._volts * duty
        if self.limits_current.any():
            current = self.stored["max_current"] * self._current_unit
            motor = np.where(self.senses_torque, current, np.sqrt(current * supply))
            share = np.where(self.limits_current, np.minimum(share, motor), share)
        self.max_effort = self.stall_torque * share
        self.overload = self.stall_torque * supply * [way.overload for way in ways]
        """The effort above which a servo protects itself after a while."""
        self.stiffness = self.stall_torque * supply * self.gain

        # An encoder tells the angle within a turn, and forgets its count of turns with the power.
        turn = np.array([model.ticks_per_turn for model in models])
        self._turn = np.rint(turn)
        lower, upper = np.array([(servo.lower, servo.upper) for servo in servos]).T
        self._geared = self.many_turns & (upper - lower > np.abs(self._tick) * turn)
        self._near = self.ticks(np.where(self._geared, 0.0, (lower + upper) / 2))
        self._wraps = np.abs(turn - self._turn) < 1e-6  # a potentiometer does not
        self.lost_turns: Floats = np.zeros(len(servos))
        """The ticks by which each servo's own count lay below the map's, when last read."""

    def angles(self, ticks: Floats) -> Floats:
        return np.asarray((ticks - self._offset) * self._tick)

    def ticks(self, angles: Floats) -> Floats:
        return np.asarray(np.rint(angles / self._tick) + self._offset)

    def own_limits(self) -> tuple[Floats, Floats]:
        """Return the range beyond which a servo drops a goal without a word."""
        ends = [self.angles(self.stored[f"{end}_position"]) for end in ("min", "max")]
        none = np.where(self.many_turns, np.inf, 0.0)
        return np.minimum(*ends) - none, np.maximum(*ends) + none

    def goal_registers(self, angles: Floats) -> Floats:
        ticks = self.ticks(angles)
        within = np.minimum(
            np.maximum(ticks, self.stored["min_position"]), self.stored["max_position"]
        )
        return np.asarray(np.where(self.many_turns, ticks - self.lost_turns, within))

    def goals(self, registers: Floats) -> Floats:
        return self.angles(registers + self.many_turns * self.lost_turns)

    def speed_registers(self, speed: Floats) -> Floats:
        steps = np.ceil(speed / np.abs(self._speed_unit))
        return np.asarray(np.minimum(steps, self._family.top_speed_limit) * ~self._timed)

    def position(self, counted: Floats) -> Floats:
        """Take the turn that lies within the joint's range, or else the nearest to the last."""
        lost = self._wraps * self._turn * np.rint((self._near - counted) / self._turn)
        known = np.isfinite(lost)
        self.lost_turns = np.where(known, lost, self.lost_turns)
        self._near = np.where(self._geared & known, counted + lost, self._near)
        return self.angles(counted + lost)

    def decode(self, raw: Registers, powered: Bools) -> tuple[Floats, Floats, Floats]:
        """Return position, velocity and the motor's torque."""
        velocity = raw["velocity"] * self._speed_unit
        # Of a motor's voltage, the part that its own speed cancels (back EMF) gives no torque.
        share = self.duty(raw) * raw["voltage"] / 10 / self._volts
        share -= powered * velocity / self.free_speed
        if "current" in raw:
            measured = self._direction * raw["current"] * self._current_unit
            share = np.where(self.senses_torque, measured, share)
        return self.position(raw["position"]), velocity, self.stall_torque * share

    def duty(self, raw: Registers) -> Floats:
        """Positive drives the position up."""
        return np.asarray(raw["drive"] * self._drive_unit)
