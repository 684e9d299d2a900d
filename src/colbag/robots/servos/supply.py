"""Which supply a servo is on. Its full effort follows that, and a calibration's limits with it."""

import math

from colbag.robots.servos.dynamixel.protocol2 import PROTOCOL_2
from colbag.robots.servos.tables import ServoModel

_USUAL = (5.0, 6.0, 7.4, 12.0, 14.8, 24.0)  # V; a battery stays nearest to one as it runs down


def other_supply(model: ServoModel, volts: float) -> float | None:
    """Return the usual supply that ``volts`` is, unless it is the one that the model is rated for.

    Release 0.1 stored no supply, and its calibrations of protocol 2.0's data-sheet models must
    still open. So those always count as on their rated one.
    """
    if model.family is PROTOCOL_2 and not (model.measured or model.supply_current):
        return None
    return _nearest(volts) if volts > 0 and _nearest(volts) != _nearest(model.volts) else None


def _nearest(volts: float) -> float:
    return min(_USUAL, key=lambda usual: abs(math.log(volts / usual)))
