"""Dynamixel's firmware for both protocols, after the e-Manual."""

import math

from colbag.robots.servos.emulator.firmware import (
    FIRMWARE_VERSION,
    OVERLOAD,
    Demand,
    Firmware,
    Sensed,
)
from colbag.robots.servos.tables import ServoModel

_OVERLOAD_DUTY, _OVERLOAD_AFTER = 0.9, 3.0  # s; the maker publishes no figures


class Protocol2Firmware(Firmware):
    """The X series and MX (2.0) in their three position modes.

    In the current-based one, the loop is the plain one with a cap on the current.
    """

    _BAUDS = (9600, 57_600, 115_200, 1_000_000, 2_000_000, 3_000_000, 4_000_000, 4_500_000)
    _RANGE_ERROR, _LIMIT_ERROR, _ACCESS_ERROR = 4, 6, 7
    _TICKS_PER_SECOND = 0.229 * 4096 / 60
    _POINTERS, _INDIRECT = range(168, 224), range(224, 252)
    _present = slice(124, 147)
    _id_at = 7

    def __init__(self, model: ServoModel) -> None:
        super().__init__(model, 252, ram=64)
        self._x330, xl430 = "330" in model.name, "XL430" in model.name
        self._gain = 400 if self._x330 else 640 if xl430 else 800
        self.put(0, "H", model.number)
        self.put(6, "6B", FIRMWARE_VERSION, 1, 1, 250, 0, 3)
        self.put(31, "B", 70 if self._x330 else 72 if xl430 else 80)
        self.put(32, "HH", *{5: (70, 35), 24: (300, 110)}.get(round(model.volts), (160, 60)))
        most = 1.19 * model.stall_current / (model.current_unit or math.inf)  # as on the XL330
        self.put(36, "HH", 885, most)
        self.put(48, "ii", 4095, 0)
        self.put(63, "B", 53 if self._x330 else 52)
        self._quiet_for, self._turns, self._distance = 0.0, 0, 0
        self._boot()

    def _boot(self) -> None:
        self.put(84, "H", self._gain)
        self.put(100, "HH", self.get(36, "H"), self.get(38, "H"))
        self.put(self._POINTERS.start, f"{len(self._INDIRECT)}H", *self._INDIRECT)
        self._forget_turns()

    def _forget_turns(self) -> None:
        self._turns = round(self._ticks) // 4096
        self.put(132, "i", self._ticks + self._shift)

    @property
    def _shift(self) -> int:
        """Present Position, less the shaft's own count."""
        offset = self.get(20, "i")
        ignored = self.table[11] == 3 and abs(offset) > 1024
        return (0 if ignored else offset) - 4096 * self._turns

    @property
    def errors(self) -> int:
        return self.table[70]

    @property
    def baud_rate(self) -> int:
        return self._BAUDS[self._baud_code % len(self._BAUDS)]

    def join(self, servo_id: int, baud_rate: int) -> None:
        self.put(7, "3B", servo_id, self._BAUDS.index(baud_rate), 0)

    def hear(self) -> None:
        self._quiet_for = 0.0

    def read(self, address: int, size: int) -> bytes:
        if address not in self._INDIRECT:
            return super().read(address, size)
        first = self._POINTERS.start + 2 * (address - self._INDIRECT.start)
        return bytes(self.table[pointer] for pointer in self.table[first : first + 2 * size : 2])

    def write(self, address: int, data: bytes) -> int:
        end, (mode, torque) = address + len(data), (self.table[11], self.table[64])
        pointers = address in self._POINTERS and end <= self._POINTERS.stop
        read_only = address < 7 or (end > 120 and not pointers) or address <= 70 < end
        if read_only or ((address < 64 or pointers) and torque):
            return self._ACCESS_ERROR
        if end > 100 and self.get(98, "b") < 0:
            return self._RANGE_ERROR
        before = self.table[address:end]
        self.table[address:end] = data
        if address < 120 and end > 100 and not self._within_limits(end):
            self.table[address:end] = before
            return self._LIMIT_ERROR
        if address <= 116 < end:
            self._distance = abs(self.get(116, "i") - self.get(132, "i"))
        if self.table[70] & self.table[63]:
            self.table[64] = 0
        if self.table[11] == 3 and (mode != 3 or self.table[64] > torque):
            self._forget_turns()
        elif address < 64:
            self.put(132, "i", self._ticks + self._shift)
        return 0

    def _within_limits(self, end: int) -> bool:
        in_range = self.get(52, "i") <= self.get(116, "i") <= self.get(48, "i")
        efforts = all(abs(self.get(100 + k, "h")) <= self.get(36 + k, "H") for k in (0, 2))
        return efforts and (in_range or end <= 116 or self.table[11] != 3)

    def demand(self) -> Demand:
        amperes = math.inf
        if self.table[11] == 5:
            amperes = abs(self.get(102, "h")) * (self.model.current_unit or 0.0)
            if self._x330:  # it limits the supply's current, which at stall is the square
                amperes = math.sqrt(amperes * self.model.stall_current)
        speed = (profile := self.get(112, "I")) * self._TICKS_PER_SECOND
        if profile and self.table[10] & 0b100:  # the profile is the move's duration, in ms
            speed = 1000 * self._distance / profile
        return Demand(
            bool(self.table[64]),
            self.get(116, "i") - self._shift,
            self.get(84, "H") / (256 if self._x330 else 128) / 885,  # the first as measured
            abs(self.get(100, "h")) / 885,
            speed or math.inf,
            amperes,
        )

    def sense(self, sensed: Sensed, period: float) -> None:
        unit, self._ticks = self.model.current_unit, sensed.ticks
        amperes = sensed.amperes * (abs(sensed.duty) if self._x330 else 1.0)
        load = amperes / unit if unit else 1000 * sensed.duty
        position, speed = (
            sensed.ticks + self._shift,
            sensed.ticks_per_second / self._TICKS_PER_SECOND,
        )
        self.put(124, "hhii", 885 * sensed.duty, load, speed, position)
        self.put(144, "HB", 10 * sensed.volts, self._reported(sensed.celsius))
        self._quiet_for += period
        if self.table[64] and 0 < self.get(98, "b") * 0.02 < self._quiet_for:
            self.put(98, "b", -1)
            self.put(116, "i", position)
        straining = abs(sensed.amperes) > _OVERLOAD_DUTY * self.model.stall_current
        if self._overloaded(straining, period, _OVERLOAD_AFTER):
            self.raise_error(OVERLOAD)
        self._check_heat_and_supply(sensed, self.table[31], self.get(34, "H"), self.get(32, "H"))

    def raise_error(self, bit: int) -> None:
        self.table[70] |= 1 << bit
        if self.table[70] & self.table[63]:
            self.table[64] = 0

    def clear_errors(self) -> None:
        self.table[70] = 0


class Protocol1Firmware(Firmware):
    """The AX and MX series in joint mode. An AX's margin and punch are left out."""

    _RANGE_ERROR, _ANGLE_ERROR = 1 << 3, 1 << 1
    _present = slice(36, 44)
    _id_at = 3

    def __init__(self, model: ServoModel) -> None:
        super().__init__(model, 74, ram=24)
        self._ax = model.name.startswith("AX")
        self.quick_read = not self._ax
        self._top = 1023 if self._ax else 4095
        self._ticks_per_second = 0.111 * 6 * 1023 / 300 if self._ax else 0.114 * 4096 / 60
        self.put(
            0, "H4BHH", model.number, FIRMWARE_VERSION, 1, 1 if self._ax else 34, 250, 0, self._top
        )
        self.put(11, "3BH3B", 70 if self._ax else 80, 60, 140 if self._ax else 160, 1023, 2, 36, 36)
        self._errors = 0
        self._boot()

    def _boot(self) -> None:
        self.put(28, "BB", 32, 32 * self._ax)
        self.put(34, "H", self.get(14, "H"))
        self._errors = 0

    @property
    def errors(self) -> int:
        return self._errors

    @property
    def baud_rate(self) -> int:
        exact = 2_000_000 / (self._baud_code + 1)  # a UART puts up with 3% off
        usual = (1_000_000, 500_000, 115_200, 57_600, 9600)
        return next((rate for rate in usual if abs(exact / rate - 1) < 0.03), round(exact))

    def join(self, servo_id: int, baud_rate: int) -> None:
        self.put(3, "3B", servo_id, 2_000_000 / baud_rate - 1, 0)

    def write(self, address: int, data: bytes) -> int:
        end = address + len(data)
        if address < 3 or end > 36:
            return self._RANGE_ERROR
        before, moves = self.table[address:end], address <= 30 < end
        self.table[address:end] = data
        if moves and not self.get(6, "H") <= self.get(30, "H") <= self.get(8, "H"):
            self.table[address:end] = before
            return self._ANGLE_ERROR
        self.table[24] |= moves  # a goal switches the torque on
        return 0

    def demand(self) -> Demand:
        gain = self.table[28]
        slope = max(2 ** math.floor(math.log2(gain or 1)), 2)
        return Demand(
            bool(self.table[24]),
            self.get(30, "H"),
            1 / slope if self._ax else gain * 0.158 * 2 * math.pi / 4096,
            self.get(34, "H") / 1023,
            self.get(32, "H") * self._ticks_per_second or math.inf,
        )

    def sense(self, sensed: Sensed, period: float) -> None:
        ticks = round(sensed.ticks)
        position = min(max(ticks, 0), 1023) if self._ax else ticks % 4096
        speed, load = round(sensed.ticks_per_second / self._ticks_per_second), 1023 * sensed.duty
        words = (min(abs(round(value)), 1023) | (value < 0) << 10 for value in (speed, load))
        self.put(36, "3H2B", position, *words, 10 * sensed.volts, self._reported(sensed.celsius))
        if self._overloaded(abs(sensed.duty) > _OVERLOAD_DUTY, period, _OVERLOAD_AFTER):
            self.raise_error(OVERLOAD)
        self._check_heat_and_supply(sensed, self.table[11], self.table[12], self.table[13])

    def raise_error(self, bit: int) -> None:
        self._errors |= 1 << bit
        if self.table[18] >> bit & 1:
            self.put(34, "H", 0)

    def clear_errors(self) -> None:
        self._errors = 0
