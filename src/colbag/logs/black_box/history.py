"""A black box's folder: its files, and the budget that they keep to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from colbag import storage
from colbag.errors import ColbagError
from colbag.logs.black_box.wear import Wear
from colbag.paths import home

INCIDENTS, RECORDINGS, WEAR = "incidents", "recordings", "wear"
# Shares of the budget, so that a storm of recordings pushes no line of the history out. The rest
# is for the folders themselves.
_SHARES = {RECORDINGS: 0.7, INCIDENTS: 0.2, WEAR: 0.05}
_BLOCK = 4096  # bytes: the least that a file takes

_Document = TypeVar("_Document", bound=storage.Document)


class Incident(storage.Document):
    FORMAT = "colbag incident"

    date: float
    """Seconds since 1970, by the system's clock."""
    time: float | None
    """The stamp of the sample, or None before the first."""
    kind: str
    """pain, fault, stop or torque_cut."""
    cause: str
    joints: list[str]
    """Of a pain, the most strained first."""
    recording: str = ""
    """The name of its MCAP file, which is written a little later and deleted sooner."""


def boxes() -> Path:
    """Return the folder that holds every robot's black box."""
    return home() / "black-box"  # no ROS namespace has a hyphen


def folder_of(robot: str) -> Path:
    """Return the usual folder of a robot's black box."""
    return boxes() / robot.strip("/.").replace("/", ".")


class History:
    """Files are replaced whole, so they can be read at any moment. Names sort by age."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.warnings: list[str] = []
        """The files that could not be read, and why."""

    def incidents(self, last: int | None = None) -> list[Incident]:
        """Return all, or only the newest ones, oldest first."""
        return self._read(INCIDENTS, Incident, last)

    def wear(self) -> list[Wear]:
        return self._read(WEAR, Wear)

    def recording(self, incident: Incident) -> Path | None:
        path = self.folder / RECORDINGS / Path(incident.recording).name
        return path if path.is_file() else None

    def _read(self, part: str, kind: type[_Document], last: int | None = None) -> list[_Document]:
        documents = []
        paths = sorted((self.folder / part).glob("*.json"), key=str)
        for path in paths if last is None else paths[max(len(paths) - last, 0) :]:
            try:
                documents.append(storage.load(path, kind))
            except ColbagError as error:
                if path.exists():  # else the writer has just made room
                    self.warnings.append(str(error))
        return documents

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep out other writers, such as one that still finishes a killed guard's record."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            yield

    def store(self, part: str, name: str, data: bytes, budget: int) -> None:
        """Within ``writing``: delete the oldest files of a part until this one fits, and add it."""
        folder, room = self.folder / part, _SHARES[part] * budget - _on_disk(len(data))
        if room < 0:
            raise ColbagError(f"{folder / name}: is larger than the budget allows")
        folder.mkdir(exist_ok=True)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True):
            room -= _on_disk(entry.stat().st_size)
            if room < 0 or entry.name.endswith(".partial"):
                Path(entry.path).unlink()
        storage.write_atomically(folder / name, data)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
