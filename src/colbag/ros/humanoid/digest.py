"""Slow copies of the reflex's topics, for people and pages to watch.

Each subscriber in another process costs the publisher a system call for each message, in the
middle of the reflex. A digest goes out on a timer instead, between samples.
"""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from colbag.autonomy.messages import REFLEXES
from colbag.pain.feeling import HURT, TOUCH
from colbag.ros.humanoid.wire import DecisionMessage, FeelingMessage
from colbag.ros.process import AnyNode

_PERIOD = 0.04  # s
_KEPT = 64  # messages of one period; only an unthrottled simulation sends more

_Message = TypeVar("_Message", FeelingMessage, DecisionMessage)


class Digest(Generic[_Message]):
    """Publishes on ``TOPIC/digest`` the gravest message of each period, or else the last."""

    def __init__(self, node: AnyNode, topic: str, gravity: Callable[[_Message], float]) -> None:
        recent: deque[_Message] = deque(maxlen=_KEPT)
        self.add: Callable[[_Message], None] = recent.append
        publish = node.json_publisher(f"{topic}/digest")

        def flush() -> None:
            if recent:
                publish(max(reversed(recent), key=gravity))
                recent.clear()

        node.every(_PERIOD, flush)


def feeling_gravity(message: FeelingMessage) -> float:
    if message.summary & HURT:
        return 2 + max(abs(strain or 0) for strain in message.strain)
    return bool(message.summary & TOUCH)


def decision_gravity(message: DecisionMessage) -> float:
    return message.source in REFLEXES
