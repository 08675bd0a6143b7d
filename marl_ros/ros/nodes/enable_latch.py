"""`/enable`, `/enabled` and the latching `/estop`."""

import math
import time
from collections.abc import Callable

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from std_msgs.msg import Bool

from marl_ros.ros.transport import qos

ENABLE, ESTOP = "/enable", "/estop"
ENABLED = "/enabled"  # only the supervisor of real robots publishes it
SLOWEST_REPEAT = 2.5  # s between the messages of a button that is held down
MISSED_REPEATS = 2.5  # after so many of its intervals without a message, it has been let go


class EmergencyStop:
    """Calls `stop` at every true on `/estop`, whatever its publisher's QoS.

    Best effort hears any publisher, and without a queue. Reliable has a lost stop sent again.
    Transient local hears one that was latched before this node began.
    """

    def __init__(self, node: Node, stop: Callable[[], None]) -> None:
        self._node, self._stop = node, stop
        self._latched = False
        self._pressed_at = self._held_until = -math.inf
        for profile, callback in (
            (qos.SENSOR, self._on_any),
            (qos.RELIABLE, self._on_button),
            (qos.LATCHED, self._on_latched),
        ):
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            topic = node.create_subscription(Bool, ESTOP, callback, profile, event_callbacks=quiet)
        self._topic = topic.topic_name

    @property
    def held(self) -> bool:
        """Whether it is being repeated, or is latched by a publisher that is still there."""
        if self._latched:
            sources = self._node.get_publishers_info_by_topic(self._topic)
            kept = DurabilityPolicy.TRANSIENT_LOCAL
            self._latched = any(source.qos_profile.durability == kept for source in sources)
        return self._latched or time.monotonic() < self._held_until

    def _on_button(self, pressed: Bool) -> None:
        if pressed.data:
            self._stop()

    def _on_latched(self, pressed: Bool) -> None:
        self._latched = pressed.data
        self._on_button(pressed)

    def _on_any(self, pressed: Bool) -> None:
        now = time.monotonic()
        interval, self._pressed_at = now - self._pressed_at, now if pressed.data else -math.inf
        repeats = pressed.data and interval < SLOWEST_REPEAT
        self._held_until = now + MISSED_REPEATS * interval if repeats else -math.inf
        self._on_button(pressed)


class Interlock:
    """For a node at the motors: it obeys `/estop` itself, until the supervisor is enabled again."""

    def __init__(self, node: Node, stop: Callable[[], None] = lambda: None) -> None:
        self.enabled = False
        self._stop = stop
        self._estop = EmergencyStop(node, self.trip)
        node.create_subscription(Bool, ENABLED, self._on_state, qos.LATCHED)

    def trip(self) -> None:
        """Stay off until the next `/enable`."""
        was_enabled, self.enabled = self.enabled, False
        if was_enabled:
            self._stop()

    def _on_state(self, state: Bool) -> None:
        if state.data and not self._estop.held:
            self.enabled = True
        else:
            self.trip()
