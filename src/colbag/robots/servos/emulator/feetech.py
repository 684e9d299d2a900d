"""Feetech's firmware, after third parties' copies of its memory table."""

import math

from colbag.robots.servos.emulator.firmware import (
    FIRMWARE_VERSION,
    OVERHEATING,
    OVERLOAD,
    Demand,
    Firmware,
    Sensed,
)
from colbag.robots.servos.tables import ServoModel


class FeetechFirmware(Firmware):
    """The STS series in position mode."""

    _BAUDS = (1_000_000, 500_000, 250_000, 128_000, 115_200, 76_800, 57_600, 38_400)
    _SPEED_STEP = 50  # ticks/s
    _DUTY_PER_TICK = 0.166 * 2 * math.pi / 4096  # for each unit of P gain, as measured
    _present = slice(56, 64)
    _id_at = 5

    def __init__(self, model: ServoModel) -> None:
        super().__init__(model, 87, ram=40)
        self.put(0, "3BHB", FIRMWARE_VERSION, FIRMWARE_VERSION, 0, model.number, 1)
        self.put(9, "HH3B", 0, 4095, 70, 140 if model.volts > 10 else 80, 40)
        self.put(16, "H4B", 1000, 12, 44, 47, 32)
        self.put(34, "3B", 20, 200, 80)
        self._turns = 0
        self._boot()

    def _boot(self) -> None:
        self.put(48, "H", self.get(16, "H"))
        self.put(55, "B", 1)
        self._turns = (round(self._ticks) - self._signed(31, 11)) // 4096

    @property
    def errors(self) -> int:
        return self.table[65]

    @property
    def baud_rate(self) -> int:
        return self._BAUDS[self._baud_code % len(self._BAUDS)]

    @property
    def _speed_unit(self) -> int:
        return 1 if self.table[18] & 0b100 else self._SPEED_STEP

    def join(self, servo_id: int, baud_rate: int) -> None:
        self.put(5, "BB", servo_id, self._BAUDS.index(baud_rate))

    def _signed(self, address: int, sign_bit: int) -> int:
        sign, magnitude = divmod(self.get(address, "H"), 1 << sign_bit)
        return -magnitude if sign else magnitude

    def write(self, address: int, data: bytes) -> int:
        end = address + len(data)
        if address >= 5 and end <= 56:
            self.table[address:end] = data
            if address <= 42 < end:
                self.table[40] = 1  # a goal switches the torque on
        return 0

    def demand(self) -> Demand:
        goal = min(max(self._signed(42, 15), self.get(9, "H")), self.get(11, "H"))
        limit = self.get(48, "H") / 1000
        if self.table[65] >> OVERLOAD & 1:
            limit = min(limit, self.table[34] / 100)
        return Demand(
            bool(self.table[40]),
            goal + self._signed(31, 11) + 4096 * self._turns,
            self.table[21] * self._DUTY_PER_TICK,
            limit,
            self.get(46, "H") * self._speed_unit or math.inf,
        )

    def sense(self, sensed: Sensed, period: float) -> None:
        self._ticks = sensed.ticks
        counted = round(sensed.ticks) - self._signed(31, 11)
        if not self.table[18] & 0b10000:  # or it counts on past a turn
            self._turns = counted // 4096
        speed = round(sensed.ticks_per_second / self._SPEED_STEP) * self._SPEED_STEP
        motion = (counted - 4096 * self._turns, speed // self._speed_unit)
        load = round(1000 * sensed.duty)
        # The load's direction bit is set while the motor drives the position up.
        self.put(56, "3H", *(abs(v) | (v < 0) << 15 for v in motion), abs(load) | (load > 0) << 10)
        self.put(62, "BB", 10 * sensed.volts, self._reported(sensed.celsius))
        self.put(69, "H", abs(sensed.amperes * sensed.duty) / 0.0065)
        if self._overloaded(abs(load) > 10 * self.table[36], period, self.table[35] * 0.01):
            self.raise_error(OVERLOAD)
        self.table[65] &= ~(1 << OVERHEATING)
        self._check_heat_and_supply(sensed, self.table[13], self.table[15], self.table[14])

    def raise_error(self, bit: int) -> None:
        self.table[65] |= 1 << bit
        if bit != OVERLOAD and self.table[19] >> bit & 1:
            self.table[40] = 0

    def clear_errors(self) -> None:
        self.table[65] = 0
