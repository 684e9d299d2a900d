"""How near each joint came to its limit, in the seconds around an incident."""

from typing import NamedTuple

import numpy as np

from colbag.errors import ColbagError
from colbag.logs import LogOptions, open_log
from colbag.logs.black_box.history import History, Incident
from colbag.logs.black_box.mcap import STRAIN
from colbag.numeric import Floats

MOST_LINES = 4


class Strain(NamedTuple):
    time: Floats
    """In seconds from the incident."""
    joints: dict[str, Floats]
    """Load over limit, of the most strained joints, the worst first."""


def read_strain(history: History, incident: Incident) -> Strain:
    path = history.recording(incident)
    if path is None:
        raise ColbagError("its recording is not written yet, or has made room for newer ones")
    log = open_log(path, LogOptions(topic=STRAIN))
    blocks = list(log.blocks())
    time = np.concatenate([block.time for block in blocks]) - (incident.time or 0.0)
    strain = np.abs(np.vstack([block.effort for block in blocks]))
    worst = np.argsort(-np.nan_to_num(strain).max(axis=0))[:MOST_LINES]
    return Strain(time, {log.joints[joint]: strain[:, joint] for joint in worst})
