"""`/enable` and the latching `/estop`."""

from collections.abc import Callable

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from marl_ros.ros.transport import qos

ENABLE, ESTOP, ENABLED = "/enable", "/estop", "/enabled"
DISABLED = f"disabled; call {ENABLE}"
STOPPED = f"stopped by {ESTOP}; call {ENABLE}"


def _on_estop(node: Node, stop: Callable[[], None]) -> None:
    """Best effort hears any publisher, and without a queue. Reliable has a lost stop sent again."""

    def on_button(pressed: Bool) -> None:
        if pressed.data:
            stop()

    for profile in (qos.SENSOR, qos.RELIABLE):
        node.create_subscription(
            Bool,
            ESTOP,
            on_button,
            profile,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )


class EnableLatch:
    """The supervisor's say on whether robots may move. It is published on `/enabled`."""

    def __init__(self, node: Node, on: bool, changed: Callable[[], None] = lambda: None) -> None:
        self.why_off = None if on else DISABLED
        self._log, self._changed = node.get_logger(), changed
        self._state = node.create_publisher(Bool, ENABLED, qos.LATCHED)
        self._state.publish(Bool(data=on))
        node.create_service(SetBool, ENABLE, self._on_request)
        _on_estop(node, lambda: self._set(STOPPED))

    def _on_request(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._set(None if request.data else DISABLED)
        response.success, response.message = True, self.why_off or "enabled"
        return response

    def _set(self, why_off: str | None) -> None:
        before, self.why_off = self.why_off, why_off
        if why_off != before:
            self._changed()
            self._log.info(why_off or "enabled")
        self._state.publish(Bool(data=why_off is None))


class Interlock:
    """For a node at the motors: it obeys `/estop` itself, until the supervisor is enabled again."""

    def __init__(self, node: Node, stop: Callable[[], None] = lambda: None) -> None:
        self.enabled = False
        self._stop = stop
        node.create_subscription(Bool, ENABLED, self._on_state, qos.LATCHED)
        _on_estop(node, lambda: self._set(False))

    def _on_state(self, state: Bool) -> None:
        self._set(state.data)

    def _set(self, enabled: bool) -> None:
        before, self.enabled = self.enabled, enabled
        if before and not enabled:
            self._stop()
