"""The black box's newest incidents and their plots, read without holding up the page."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np

from colbag.errors import ColbagError
from colbag.logs.black_box import History, Incident

MOST_INCIDENTS = 50
_LOOK_EVERY = 2.0  # s
_POINTS = 250
_KEPT_PLOTS = 8  # one for each page that may be open


class Row(msgspec.Struct):
    key: str
    date: str
    kind: str
    cause: str
    joints: list[str]


class IncidentPlot(msgspec.Struct):
    """Load over limit, evenly spaced from ``start`` to ``end`` seconds after the incident."""

    key: str
    start: float = 0.0
    end: float = 0.0
    joints: dict[str, list[float]] = {}
    problem: str = ""


class Incidents:
    def __init__(self, folder: Path) -> None:
        self._folder, self._reader = folder, ThreadPoolExecutor(1)
        self._found: dict[str, Incident] = {}
        self._rows: list[Row] = []
        self._listing: Future[list[Incident]] | None = None
        self._look_at = 0.0
        self._plots: dict[str, Future[IncidentPlot]] = {}

    def rows(self) -> list[Row]:
        """Return those known so far, newest first, and look again if that is due."""
        if self._listing and self._listing.done():
            self._found = {repr(one.date): one for one in reversed(self._listing.result())}
            self._rows = [_row(key, one) for key, one in self._found.items()]
            self._listing, self._look_at = None, time.monotonic() + _LOOK_EVERY
        elif self._listing is None and time.monotonic() >= self._look_at:
            self._listing = self._reader.submit(History(self._folder).incidents, MOST_INCIDENTS)
        return self._rows

    def plot(self, key: str) -> IncidentPlot | None:
        """Return a row's plot, or None while it is being read."""
        if key not in self._plots:
            if key not in self._found:
                return IncidentPlot(key, problem="it is no longer among the newest incidents")
            if len(self._plots) == _KEPT_PLOTS:
                self._plots.pop(next(iter(self._plots))).cancel()
            history = History(self._folder)
            self._plots[key] = self._reader.submit(read_plot, history, key, self._found[key])
        return self._plots.pop(key).result() if self._plots[key].done() else None

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)


def _row(key: str, incident: Incident) -> Row:
    date = f"{datetime.fromtimestamp(incident.date):%b %d, %H:%M:%S}"
    return Row(key, date, incident.kind.replace("_", " "), incident.cause, incident.joints)


def read_plot(history: History, key: str, incident: Incident) -> IncidentPlot:
    """Each point keeps the highest load of its slot, so that no short blow is missed."""
    from colbag.logs.black_box.strain import read_strain  # slow to load, and seldom needed

    try:
        seconds, joints = read_strain(history, incident)
    except (ColbagError, OSError) as error:
        return IncidentPlot(key, problem=str(error))
    start, end, count = float(seconds[0]), float(seconds[-1]), min(_POINTS, len(seconds))
    slots = np.searchsorted(seconds, np.linspace(start, end, count, endpoint=False))
    lines = {name: np.fmax.reduceat(one, slots).round(3).tolist() for name, one in joints.items()}
    return IncidentPlot(key, start, end, lines)
