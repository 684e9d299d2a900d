"""A picture of the newest incidents, and of wear over the weeks."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colbag.logs.black_box.history import History, Incident
from colbag.logs.black_box.strain import MOST_LINES, read_strain
from colbag.logs.plot import MAX_PANELS, literal

_WEAR = {
    "hot_s": "hot (s)",
    "overloaded_s": "overloaded (s)",
    "added_friction_nm": "friction added since calibration (N·m)",
}


def draw(
    incidents: Sequence[tuple[History, Incident]], wear: Sequence[Mapping[str, Any]]
) -> Figure:
    """``wear`` has a row for each robot, week and joint."""
    recorded = [pair for pair in incidents if pair[0].recording(pair[1])][-MAX_PANELS:]
    figure = Figure(figsize=(11, 2.8 + 1.7 * len(recorded)), layout="constrained")
    grid = figure.add_gridspec(len(recorded) + 1, 3, height_ratios=[1] * len(recorded) + [1.6])
    for row, pair in enumerate(recorded):
        _draw_incident(figure.add_subplot(grid[row, :]), *pair)
    for column, (key, title) in enumerate(_WEAR.items()):
        _draw_wear(panel := figure.add_subplot(grid[-1, column]), wear, key)
        panel.set_title(title, fontsize=9)
    return figure


def _draw_incident(panel: Axes, history: History, incident: Incident) -> None:
    time, joints = read_strain(history, incident)
    for name, strain in joints.items():
        panel.plot(time, strain, linewidth=0.8, label=literal(name))
    panel.axhline(1, color="#d55e00", linewidth=0.7, ls="--")
    panel.axvline(0, color="#222222", linewidth=0.7)
    date = datetime.fromtimestamp(incident.date).isoformat(" ", "seconds")
    title = f"{date}, {history.folder.name}, {incident.kind}: {incident.cause}"
    panel.set_title(literal(title[:140]), fontsize=9, loc="left")
    panel.set(xlabel="seconds", ylabel="load / limit")
    panel.legend(loc="upper left", fontsize=7, frameon=False)


def _draw_wear(panel: Axes, wear: Sequence[Mapping[str, Any]], key: str) -> None:
    weeks = sorted({row["week"] for row in wear})
    lines: dict[str, Any] = {}
    for row in wear:
        line = lines.setdefault(f"{row['robot']}: {row['joint']}", np.full(len(weeks), np.nan))
        line[weeks.index(row["week"])] = row[key]
    for name in sorted(lines, key=lambda name: -np.nansum(lines[name]))[:MOST_LINES]:
        panel.plot(weeks, lines[name], marker="o", markersize=3, label=literal(name))
    if lines:
        panel.set_xticks(range(0, len(weeks), len(weeks) // 4 + 1))
        panel.legend(fontsize=7, frameon=False)
