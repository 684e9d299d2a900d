import http.client
import socket
import time
from contextlib import ExitStack, closing
from typing import get_args

import psutil
import pytest
import viser
from view.panel import open_socket
from view.stage import answer_to, ready_view
from websockets.exceptions import ConnectionClosed, InvalidStatus

from colbag.errors import ColbagError
from colbag.web.robot import server as serving
from colbag.web.robot.server import MAX_MESSAGE_BYTES, MAX_PAGES, Command, PageServer
from colbag.web.robot.view import RobotView, Setting, Walk

VISER = {"subprotocols": [f"viser-v{viser.__version__}"]}


def get(server, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def close_code(page):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            page.recv(60)
    return closed.value.rcvd.code


def test_it_listens_on_one_loopback_port_and_nowhere_else():
    def listening():
        return {tuple(c.laddr) for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    before = listening()
    with closing(PageServer(0)) as server:
        assert listening() - before == {("127.0.0.1", server.port)}


@pytest.mark.parametrize("path", ["/panel", "/scene"])
def test_only_its_own_page_may_connect(server, path):
    open_socket(server.address, path, origin=server.address, **VISER).close()
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server.address, path, origin="http://127.0.0.1:1", **VISER)


def test_other_names_other_servers_and_other_frames_are_refused(server):
    assert get(server, "/", Host=f"example.org:{server.port}")[0] == 403
    assert get(server, f"/scene?websocket=ws://127.0.0.1:{server.port}")[0] == 404
    for path in ("/", "/scene"):
        status, headers, _ = get(server, path)
        assert status == 200
        assert "frame-ancestors" in headers["Content-Security-Policy"]


def test_no_page_can_open_a_tunnel_to_the_internet(server, monkeypatch):
    tunnels = []
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *where: tunnels.append(where))
    assert server.viser.request_share_url() is None
    assert not tunnels


def test_a_slow_reader_gets_the_whole_file(server):
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.connect(("127.0.0.1", server.port))
        reader.sendall(b"GET /scene HTTP/1.1\r\nHost: localhost\r\n\r\n")
        time.sleep(0.8)
        assert reader.makefile("rb").read().rstrip().endswith(b"</html>")


def test_bad_messages_close_their_socket_without_a_traceback(server, capfd):
    cases = [
        ("/panel", "{", 1007),
        ("/panel", '{"command": "enable"}', 1007),
        ("/panel", '{"walk": [2, 0]}', 1007),
        ("/scene", b"\x01", 1007),
        ("/panel", " " * (MAX_MESSAGE_BYTES + 1), 1009),
    ]
    for path, message, code in cases:
        with open_socket(server.address, path, **VISER) as page:
            page.send(message)
            assert close_code(page) == code
    assert "Traceback" not in capfd.readouterr().err


def test_one_page_too_many_is_told_why(server):
    view = RobotView(server, print)
    with ExitStack() as pages:
        for _ in range(MAX_PAGES):
            answer = answer_to(view, pages.enter_context(open_socket(server.address)))
        assert answer["status"]["headline"] == "Starting"
        assert close_code(pages.enter_context(open_socket(server.address))) == 1013


def test_busy_ports_are_skipped_and_in_the_end_named(server, monkeypatch):
    with closing(PageServer(server.port)) as second:
        assert second.port > server.port
    monkeypatch.setattr(serving, "PORTS_TRIED", 1)
    with pytest.raises(ColbagError, match=f"{server.port} are all busy.*http_port"):
        PageServer(server.port)


@pytest.mark.parametrize(
    ("simulated", "task", "passed"),
    [
        (True, "learner", ["pause", "reset", "push", "calibrate", Setting("hand", False)]),
        (True, "walk", ["pause", "reset", "push", "calibrate", Setting("hand", False), Walk(1, 0)]),
        (False, "walk", ["stop"]),
        (False, "watch", []),
    ],
)
def test_real_servos_take_no_motion_from_it(server, humanoid, simulated, task, passed):
    sent = []
    view = ready_view(server, humanoid, sent.append, simulated=simulated, task=task)
    with open_socket(server.address) as page:
        for command in get_args(Command):
            answer_to(view, page, command=command, joint="no such joint")
        answer = answer_to(view, page, hand=False, walk=(1, 0))
        assert answer_to(view, page, revision=answer["revision"])["robot"] is None
    assert sent == passed
    assert set(answer["commands"]) == {order for order in passed if isinstance(order, str)}


def test_a_shove_is_not_taken_during_a_pause(server, humanoid):
    sent = []
    view = ready_view(server, humanoid, sent.append)
    view.monitor.hear_mode("paused", "")
    with open_socket(server.address) as page:
        assert answer_to(view, page, command="push")["commands"]["push"] is False
    assert not sent
