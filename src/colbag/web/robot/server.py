"""One loopback port for the page, its panel's socket and viser's socket, all behind one guard."""

import asyncio
import errno
import logging
import os
import queue
import socket
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Any, Literal
from unittest.mock import patch

import msgspec
import rich
import viser
import websockets.asyncio.server
from websockets.asyncio.server import Server, ServerConnection
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from colbag.errors import ColbagError
from colbag.web.origin import LOOPBACK, refusal

MAX_PAGES = 8
MAX_MESSAGE_BYTES = 4096
MAX_MESSAGE_RATE = 200  # a second, from each socket; more have to wait
PORTS_TRIED = 20

_PANEL, _SCENE = "/panel", "/scene"
_STATIC = Path(__file__).with_name("static")
_OWN_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
# viser unpacks itself from inline code. It also runs whatever script its server sends, so it
# must never talk to a server that some link has named.
_SCENE_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)
_QUIET = logging.getLogger(__name__)
_QUIET.setLevel(logging.CRITICAL)  # websockets logs a traceback for each visitor who leaves early

Command = Literal["pause", "resume", "reset", "push", "calibrate", "stop", "try"]
_Share = Annotated[float, msgspec.Meta(ge=-1, le=1)]
_Handler = Callable[[ServerConnection], Awaitable[None]]


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """A page gets one answer for each question, so a slow or frozen page is sent nothing."""

    joint: str | None = None
    """The joint to plot; None follows the pain."""
    revision: int = -1
    """That of the Q-tables and joint names which the page has."""
    command: Command | None = None
    sensitivity: float | None = None
    hand: bool | None = None
    walk: tuple[_Share, _Share] | None = None
    """Forward and to the left. The robot stops by itself when these no longer come."""
    pressed: bool = False
    """Whether the pointer is down in the scene."""
    incident: str | None = None
    """The key of one to plot."""


class _Viser(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Refuse: any page may ask viser to publish itself through a tunnel on the internet."""


class _Paced(ServerConnection):
    async def recv(self, decode: bool | None = None) -> Any:
        await asyncio.sleep(1 / MAX_MESSAGE_RATE)
        return await super().recv(decode)


class PageServer:
    """Serves from viser's thread. The owner's thread answers the pages' ``questions``."""

    def __init__(self, port: int) -> None:
        self._files = _read_files()
        self._asked: queue.SimpleQueue[tuple[Question, Future[bytes]]] = queue.SimpleQueue()
        self._open = {_PANEL: 0, _SCENE: 0}
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self._serve, self._guarded = websockets.asyncio.server.serve, False
        rich.get_console().quiet = True  # viser's banner
        # viser checks no Origin and has no hook for it. A proxy would leave viser's own port
        # open to every site, so the guard goes into the one call with which it starts to listen.
        with patch.object(websockets.asyncio.server, "serve", self._serve_guarded):
            self.viser: viser.ViserServer = _Viser(LOOPBACK, 0, verbose=False)
        if not self._guarded:
            self.close()
            raise ColbagError(f"viser {viser.__version__} cannot be guarded; install viser 1.1")

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def questions(self) -> Iterator[tuple[Question, Callable[[bytes], None]]]:
        """Yield the open questions, at most one for each page, and the way to answer each."""
        for _ in range(self._asked.qsize()):
            question, answer = self._asked.get()
            if answer.set_running_or_notify_cancel():
                yield question, answer.set_result

    def close(self) -> None:
        self.viser.stop()
        self._socket.close()

    def _serve_guarded(self, scene: _Handler, _host: str, _port: int, **options: Any) -> Server:
        async def handle(connection: ServerConnection) -> None:
            assert connection.request
            path = connection.request.path
            # A frozen page must not hold up the exit. Set any sooner, this would cut files short.
            connection.close_timeout = 0.3
            if self._open[path] >= MAX_PAGES:
                reason = f"{MAX_PAGES} pages are open already. Close one of them."
                await connection.close(CloseCode.TRY_AGAIN_LATER, reason)
                return
            self._open[path] += 1
            try:
                await (self._talk if path == _PANEL else scene)(connection)
            except Exception:  # viser answers a malformed message with any kind of error
                await connection.close(CloseCode.INVALID_DATA, "That message is not understood.")
            finally:
                self._open[path] -= 1

        options.update(
            sock=self._socket,
            process_request=self._route,
            create_connection=_Paced,
            max_size=MAX_MESSAGE_BYTES,
            logger=_QUIET,
        )
        self._guarded = True
        server: Any = self._serve(handle, **options)
        return server  # type: ignore[no-any-return]

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        if reason := refusal(",".join(hosts), ",".join(origins) if origins else None):
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        if "Upgrade" in request.headers and request.path in self._open:
            return None
        if request.path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "The robot view is at /")
        kind, body = self._files[request.path]
        headers = {
            "Content-Type": f"text/{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": _SCENE_POLICY if request.path == _SCENE else _OWN_POLICY,
            "Cache-Control": "no-cache",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(headers), body)

    async def _talk(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            async for message in connection:
                answer: Future[bytes] = Future()
                self._asked.put((msgspec.json.decode(message, type=Question), answer))
                await connection.send((await asyncio.wrap_future(answer)).decode())


def _read_files() -> dict[str, tuple[str, bytes]]:
    client = (Path(viser.__file__).parent / "client" / "build" / "index.html").read_bytes()
    before, end, after = client.rpartition(b"</head>")
    style = b"<style>%b</style>" % (_STATIC / "scene.css").read_bytes()
    return {
        "/": ("html", (_STATIC / "index.html").read_bytes()),
        "/page.css": ("css", (_STATIC / "page.css").read_bytes()),
        **{f"/{path.name}": ("javascript", path.read_bytes()) for path in _STATIC.glob("*.js")},
        _SCENE: ("html", before + style + end + after),
    }


def _listen(first: int) -> socket.socket:
    """Take the first free port from ``first`` on. 0 leaves the choice to the system."""
    last = min(first + PORTS_TRIED - 1, 65535)
    for port in range(first, last + 1):
        try:
            return socket.create_server((LOOPBACK, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                problem = f"port {port} cannot be used ({os.strerror(error.errno or 0)})"
                break
    else:
        problem = f"ports {first} to {last} are all busy"
    raise ColbagError(f"{problem}; set the parameter http_port of robot_view to another")
