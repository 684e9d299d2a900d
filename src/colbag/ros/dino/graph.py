"""Dino's nodes and their parameters, for the launch file and the command alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from colbag.ros.graph import Graph, NodeSpec, absolute_namespace
from colbag.settings import Settings, validate
from colbag.teaching.classroom.settings import (
    MAX_WORKERS,
    GameSettings,
    RoomSettings,
    WorkerSettings,
)

PAGE = "studio"
"""The ``frame_id`` of a Joy message that comes from a page."""


class StudioParameters(Settings, frozen=True, kw_only=True):
    http_port: Annotated[
        int, Meta(ge=0, le=65535, description="Port of the pages; 0 takes any free one")
    ] = 8090
    network: Annotated[
        bool, Meta(description="Whether other machines may open the pages, given the token")
    ] = False


class Layout(Settings, frozen=True, kw_only=True):
    """Which nodes to start. These are arguments of the launch, and no node's parameters."""

    workers: Annotated[int, Meta(ge=0, le=MAX_WORKERS, description="Workers to start")] = 4
    join: Annotated[
        str,
        Meta(
            pattern=r"\A([A-Za-z][A-Za-z0-9]{0,10})?\Z",
            description="Their name, if the room is elsewhere",
        ),
    ] = ""


DINO = Graph(
    "colbag.ros.dino",
    {
        "dino": GameSettings,
        "actor_critic": WorkerSettings,
        "colbagging": RoomSettings,
        "studio": StudioParameters,
    },
)


def nodes(
    namespace: str, params_file: Path | None, view: bool, arguments: Mapping[str, Any]
) -> list[NodeSpec]:
    """Return the nodes to start. ``arguments`` that are not None outrank the file.

    With ``join``, only workers start, named after it, for a room that runs elsewhere.
    """
    given = {name: arguments.get(name) for name in Layout.__struct_fields__}
    layout = validate({k: v for k, v in given.items() if v is not None}, Layout, "arguments")
    room = absolute_namespace(namespace)
    workers = [
        DINO.node(name, f"{room}/{layout.join or 'worker'}_{number}", params_file, arguments)
        for number in range(1, layout.workers + 1)
        for name in ("dino", "actor_critic")
    ]
    if layout.join:
        return workers
    # The studio comes first, so that a busy port is told before anything is compiled.
    studio = DINO.node("studio", room, params_file, arguments)
    return [*[studio] * view, *workers, DINO.node("colbagging", room, params_file, arguments)]


def room_of(worker: str) -> str:
    """Return the namespace of a worker's room, which is the one above its own."""
    return worker.rpartition("/")[0]


def topic_of(worker: str, name: str) -> str:
    return f"{worker.rstrip('/')}/{name}"
