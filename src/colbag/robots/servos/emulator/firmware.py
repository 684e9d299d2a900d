"""The servos' control tables, and what their firmware does with them.

Addresses and encodings are spelt out here on purpose: were they taken from the driver's tables,
a mistake there would go unseen.
"""

import struct
from abc import ABC, abstractmethod
from typing import NamedTuple

from colbag.robots.servos.tables import ServoModel

FIRMWARE_VERSION = 255  # no real servo's, so that a map verified here enables no real robot
VOLTAGE, OVERHEATING, OVERLOAD = 0, 2, 5  # error bits


class Demand(NamedTuple):
    """What the firmware asks of its motor, in the encoder's own ticks."""

    powered: bool
    goal: float
    gain: float
    """PWM duty for each tick of error."""
    max_duty: float
    max_speed: float
    max_amperes: float = float("inf")
    """In the motor."""


class Sensed(NamedTuple):
    ticks: float
    ticks_per_second: float
    duty: float
    amperes: float
    celsius: float
    volts: float


class Firmware(ABC):
    """One servo as it leaves the factory. ``silent`` and ``garbled`` are faults to inject."""

    _present: slice
    """Where its sensors' values lie."""
    _id_at: int
    """The address of its id. The codes of its baud rate and return delay follow."""

    def __init__(self, model: ServoModel, size: int, ram: int) -> None:
        """``ram`` is the first address that the servo forgets with its power."""
        self.model, self._ram = model, ram
        self.table = bytearray(size)
        self.false_celsius: float | None = None
        """What it reports in place of its temperature."""
        self._overloaded_for = self._ticks = 0.0
        self.silent = False
        self.garbled = 0.0
        """The share of its answers that a flipped bit spoils."""

    def get(self, address: int, form: str = "B") -> int:
        return int(struct.unpack_from(f"<{form}", self.table, address)[0])

    def put(self, address: int, form: str, *values: float) -> None:
        struct.pack_into(f"<{form}", self.table, address, *map(round, values))

    @property
    def id(self) -> int:
        return self.table[self._id_at]

    @property
    def _baud_code(self) -> int:
        return self.table[self._id_at + 1]

    @property
    def return_delay(self) -> float:
        """In s."""
        return self.table[self._id_at + 2] * 2e-6

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.table[address : address + size])

    def reboot(self) -> None:
        """Start again, as after a dip in the supply."""
        present = self.table[self._present]
        self.table[self._ram :] = bytes(len(self.table) - self._ram)
        self.table[self._present] = present
        self._overloaded_for = 0.0
        self._boot()

    def _overloaded(self, straining: bool, period: float, after: float) -> bool:
        self._overloaded_for = self._overloaded_for + period if straining else 0.0
        return self._overloaded_for > after

    def _check_heat_and_supply(self, sensed: Sensed, hottest: int, low: int, high: int) -> None:
        """The limits are in °C, and in tenths of a volt."""
        if sensed.celsius > hottest:
            self.raise_error(OVERHEATING)
        if not low <= 10 * sensed.volts <= high:
            self.raise_error(VOLTAGE)

    def _reported(self, celsius: float) -> float:
        return min(celsius if self.false_celsius is None else self.false_celsius, 255)

    @abstractmethod
    def _boot(self) -> None:
        """Give the RAM its first values."""

    @property
    @abstractmethod
    def errors(self) -> int:
        """The hardware error bits."""

    @property
    @abstractmethod
    def baud_rate(self) -> int: ...

    @abstractmethod
    def join(self, servo_id: int, baud_rate: int) -> None:
        """Take the settings of a servo that has been set up for a bus."""

    @abstractmethod
    def write(self, address: int, data: bytes) -> int:
        """Carry out a write, and return the protocol's error number."""

    @abstractmethod
    def demand(self) -> Demand: ...

    @abstractmethod
    def sense(self, sensed: Sensed, period: float) -> None:
        """Update the present values and the protections."""

    @abstractmethod
    def raise_error(self, bit: int) -> None:
        """Set a hardware error bit, with what follows from it."""

    @abstractmethod
    def clear_errors(self) -> None: ...

    quick_read = True
    """Whether its firmware has the fast sync read or the bulk read."""

    def hear(self) -> None:  # noqa: B027
        """Note that a packet went by."""
