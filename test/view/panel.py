"""Talk to a robot view as its page does."""

import json
import re
import time
from importlib.metadata import version
from itertools import takewhile

import msgspec
import zstandard
from support.programs import PATIENCE
from websockets.sync.client import connect


def open_socket(address, path="/panel", **options):
    url = address.replace("http", "ws", 1) + path
    return connect(url, open_timeout=PATIENCE, max_size=None, proxy=None, **options)


def open_scene(address):
    return open_socket(address, "/scene", subprotocols=[f"viser-v{version('viser')}"])


def scene_messages(scene):
    """Yield what viser sends to a page."""
    while True:
        data = scene.recv(PATIENCE)
        packed = data[16 : 16 + int.from_bytes(data[8:16], "little")]
        yield from msgspec.msgpack.decode(zstandard.decompress(packed))["messages"]


def replayed(address):
    """Return the messages with which a new page would build the scene."""
    with open_scene(address) as scene:
        return list(takewhile(lambda m: m["type"] != "ReplayDoneMessage", scene_messages(scene)))


def ask(socket, **question):
    socket.send(json.dumps(question))
    return json.loads(socket.recv(PATIENCE))


def ask_until(socket, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition(answer := ask(socket)):
        assert time.monotonic() < deadline, answer["status"]
    return answer


def status_when(socket, headline):
    return ask_until(socket, lambda answer: answer["status"]["headline"] == headline)["status"]


def printed_address(program):
    deadline = time.monotonic() + PATIENCE
    while not (found := re.search(r"see the robot at (http://\S+)\n", program.output)):
        assert program.process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found[1]
