"""Listen to busy topics at little cost."""

from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from colbag import storage
from colbag.errors import ColbagError
from colbag.ros.process import AnyNode

_TAPPED = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)


class Tap:
    """Listens to busy topics only while a page looks, and reads them once a frame.

    Its node is hidden and on no executor, so no message wakes Python, and a subscription may be
    destroyed safely (rclpy#1644).
    """

    def __init__(self, owner: AnyNode) -> None:
        self._owner = owner
        self._node = rclpy.create_node(
            f"_{owner.get_name()}_tap",
            context=owner.context,
            namespace=owner.get_namespace(),
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._wanted: list[tuple[Any, str, Callable[[Any], None]]] = []
        self._open: list[Any] = []

    def add(self, topic: str, kind: Any, callback: Callable[[Any], None]) -> None:
        """``kind`` is a message type, or a document that travels as JSON."""
        name = self._owner.resolve_topic_name(topic)
        if issubclass(kind, storage.Document):
            self._wanted.append(
                (String, name, lambda m: callback(storage.decode(m.data, kind, topic)))
            )
        else:
            self._wanted.append((kind, name, callback))

    def clear(self) -> None:
        self.rest()
        self._wanted.clear()

    def read(self) -> None:
        self._open = self._open or [
            self._node.create_subscription(*w, _TAPPED) for w in self._wanted
        ]
        for subscription in self._open:
            for _ in range(_TAPPED.depth):
                with subscription.handle:
                    taken = subscription.handle.take_message(subscription.msg_type, False)
                if taken is None:
                    break
                try:
                    subscription.callback(taken[0])
                except ColbagError as error:
                    self._owner.warn(str(error), kind=subscription.topic)

    def rest(self) -> None:
        while self._open:
            self._node.destroy_subscription(self._open.pop())

    def close(self) -> None:
        self._node.destroy_node()
