"""One worker's learner. It takes the teacher's keys from ``joy``, and its player from the room."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from sensor_msgs.msg import Joy

from colbag.method import METHODS
from colbag.ros.dino.base import ClassroomNode
from colbag.ros.dino.graph import PAGE, room_of
from colbag.ros.node import LATCHED, SENSOR
from colbag.ros.process import run_executable
from colbag.teaching.classroom.game_session import GameSession
from colbag.teaching.classroom.learners import practised
from colbag.teaching.classroom.messages import Observation, Progress, Seat
from colbag.teaching.classroom.settings import WorkerSettings
from colbag.teaching.classroom.store import Store, classroom_folder

_HEARTBEAT_PERIOD = 0.5  # s
_ROOM_PATIENCE = 20.0  # s


class ActorCriticNode(ClassroomNode[WorkerSettings]):
    EXECUTABLE = "actor_critic"

    def __init__(self, node_name: str | None = None, **options: Any) -> None:
        super().__init__(node_name, **options)
        worker = self.get_namespace()
        room, name = room_of(worker), worker.rpartition("/")[2]
        folder = classroom_folder(room) / "workers" / (name or "root-namespace")
        self._store = Store(folder, self.warn)
        for method in METHODS:
            practised(method)
        self.game_session = GameSession(
            self.settings, worker, folder, self._share, self.warn, self._store.erase
        )
        self._publish_action = self.json_publisher("action")
        self._publish_model = self.json_publisher("model", LATCHED)
        self._publish_heartbeat = self.json_publisher(f"{room}/heartbeats")
        self.json_subscription("observation", Observation, self._on_observation)
        self.json_subscription("seat", Seat, self.game_session.sit, LATCHED)
        self.create_subscription(Joy, "joy", self._on_joy, SENSOR)
        self.every(_HEARTBEAT_PERIOD, self._beat)
        self._looking = self.every(_ROOM_PATIENCE, partial(self._look_for_room, room))

    def _look_for_room(self, room: str) -> None:
        self._looking.cancel()
        if not self.count_subscribers(f"{room}/heartbeats"):
            self.say(f"no room answers in {room or '/'} yet; across machines, both need --network")

    def _on_observation(self, seen: Observation) -> None:
        self._publish_action(self.game_session.answer(seen, time.monotonic()))

    def _on_joy(self, joy: Joy) -> None:
        if action := self.game_session.press(
            joy.buttons, time.monotonic(), joy.header.frame_id == PAGE
        ):
            self._publish_action(action)

    def _beat(self) -> None:
        self._publish_heartbeat(self.game_session.heartbeat(time.monotonic()))

    def _share(self, path: Path, progress: Progress) -> None:
        self._store.save(path, progress)
        self._publish_model(progress)

    def close(self) -> None:
        self.game_session.close()
        self._store.close()


NODE = ActorCriticNode


def main() -> int:
    return run_executable(NODE)
