"""Which supply a servo is on. Its full effort follows that, and a calibration's limits with it."""

import math

from colbag.robots.servos.dynamixel.protocol2 import PROTOCOL_2
from colbag.robots.servos.tables import ServoModel

_USUAL = (5.0, 6.0, 7.4, 12.0, 14.8, 24.0)  # V; a battery stays nearest to one as it runs down


def counted_volts(model: ServoModel, volts: float) -> float:
    """Return the volts from which a servo's full effort is worked out.

    Release 0.1 calibrated protocol 2.0's data-sheet models for their rated torque. On a higher
    supply that errs on the safe side, so they count as on the rated one, and those files still fit.
    """
    by_data_sheet = model.family is PROTOCOL_2 and not (model.measured or model.supply_current)
    higher = volts > 0 and _nearest(volts) > _nearest(model.volts)
    return model.volts if by_data_sheet and higher else volts


def other_supply(model: ServoModel, volts: float) -> float | None:
    """Return the usual supply that ``volts`` counts as, unless the model is rated for that one."""
    volts = counted_volts(model, volts)
    return _nearest(volts) if volts > 0 and _nearest(volts) != _nearest(model.volts) else None


def _nearest(volts: float) -> float:
    return min(_USUAL, key=lambda usual: abs(math.log(volts / usual)))
