"""Carry a page's orders to the nodes, and their answers back."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Twist
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import Trigger

from colbag.ros.node import RELIABLE
from colbag.ros.process import AnyNode

if TYPE_CHECKING:
    from colbag.web.robot.view import Order

_SERVICES = {
    "pause": "robot/pause",
    "resume": "robot/resume",
    "reset": "robot/reset",
    "push": "robot/push",
    "calibrate": "pain/calibrate",
    "stop": "robot/emergency_stop",
    "try": "task/try_alone",
}
_OWNERS = {"sensitivity": "pain_sensor", "hand": "robot"}
_WALKING_SPEED, _TURNING_SPEED = 0.1, 0.3  # m/s, rad/s
_SLOW_ANSWER = 2.0  # s
_READ_EVERY = 2.0  # s, since others may set the parameters too
_LOST_ANSWER = 30.0  # s


class Orders:
    """``notify`` hears why an order failed. ``settings`` has the live parameters, once known."""

    def __init__(self, node: AnyNode, notify: Callable[[str], None]) -> None:
        self._node, self._notify = node, notify
        self.settings: dict[str, float | bool] = {}
        self._calls = {name: node.create_client(Trigger, at) for name, at in _SERVICES.items()}
        self._setters, self._getters = (
            {name: node.create_client(kind, f"{at}/{service}") for name, at in _OWNERS.items()}
            for kind, service in (
                (SetParameters, "set_parameters"),
                (GetParameters, "get_parameters"),
            )
        )
        self._velocities: Any = None
        self._read_due = dict.fromkeys(_OWNERS, 0.0)
        self._slow_at, self._awaited = math.inf, ""

    def send(self, order: "Order") -> None:
        from colbag.web.robot.view import Setting

        if isinstance(order, str):
            self._ask(self._calls[order], Trigger.Request(), _refusal)
        elif isinstance(order, Setting):
            parameter = Parameter(order.name, value=order.value).to_parameter_msg()
            request = SetParameters.Request(parameters=[parameter])
            self._ask(self._setters[order.name], request, partial(self._on_set, *order))
        elif self._velocities:
            velocity = Twist()
            velocity.linear.x = order.forward * _WALKING_SPEED
            velocity.angular.z = order.left * _TURNING_SPEED
            self._velocities.publish(velocity)

    def allow_walking(self) -> None:
        """Only now does the node appear on ``cmd_vel``, to which a real robot may listen."""
        self._velocities = self._velocities or self._node.create_publisher(
            Twist, "cmd_vel", RELIABLE
        )

    def _on_set(self, name: str, value: float | bool, reply: Any) -> str:
        if reply.results[0].successful:
            self.settings[name] = value
        return str(reply.results[0].reason)

    def _ask(self, client: Any, request: Any, words: Callable[[Any], str]) -> None:
        def report(reply: Any) -> None:
            self._slow_at = math.inf
            self._notify(words(reply.result()))

        if client.service_is_ready():
            self._slow_at, self._awaited = time.monotonic() + _SLOW_ANSWER, client.srv_name
            client.call_async(request).add_done_callback(report)
        else:
            self._notify(f"not done: nothing offers {client.srv_name}")

    def look(self) -> None:
        """Call this often while a page is open."""
        now = time.monotonic()
        if now > self._slow_at:
            self._slow_at = math.inf
            self._notify(f"no answer yet from {self._awaited}")
        for name, client in self._getters.items():
            if now > self._read_due[name] and client.service_is_ready():
                self._read_due[name] = now + _LOST_ANSWER
                reply = client.call_async(GetParameters.Request(names=[name]))
                reply.add_done_callback(partial(self._on_read, name))

    def _on_read(self, name: str, reply: Any) -> None:
        self._read_due[name] = time.monotonic() + _READ_EVERY
        for value in map(parameter_value_to_python, reply.result().values):
            if value is not None:
                self.settings[name] = value


def _refusal(reply: Any) -> str:
    """What succeeds shows in the status."""
    return "" if reply.success else str(reply.message)
