"""`/enable`, `/enabled` and the latching `/estop`."""

import math
import time
from collections.abc import Callable

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from std_msgs.msg import Bool

from marl_ros.ros.transport import qos

ENABLE, ESTOP = "/enable", "/estop"
ENABLED = "/enabled"  # only the supervisor of real robots publishes it
ENABLED_COPIES = 5  # DDS can take 3 s to resend a lost one, and the base would seem stalled
REPLAY = 0.5  # s in which a new subscription gets what is latched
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
        self._pressed_at = self._held_until = self._replay_until = -math.inf
        self._subscribe(qos.SENSOR, self._on_any)
        self._subscribe(qos.RELIABLE, self._on_button)
        self._kept = self._subscribe(qos.MAIL, self._on_latched)

    @property
    def held(self) -> bool:
        """Whether it is being repeated, or is latched by a publisher that is still there."""
        self._latched = self._latched and self._count_latches() > 0
        return self._latched or time.monotonic() < self._held_until

    def _subscribe(self, profile: QoSProfile, callback: Callable[[Bool], None]) -> Subscription:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self._node.create_subscription(Bool, ESTOP, callback, profile, event_callbacks=quiet)

    def _count_latches(self) -> int:
        sources = self._node.get_publishers_info_by_topic(self._kept.topic_name)
        return sum(s.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for s in sources)

    def _on_button(self, pressed: Bool) -> None:
        if pressed.data:
            self._stop()

    def _on_latched(self, pressed: Bool) -> None:
        """A message does not say who sent it, so of several latches all are asked again."""
        if pressed.data:
            self._latched = True
            self._stop()
        elif self._latched and self._count_latches() <= 1:
            self._latched = False
        elif self._latched and time.monotonic() > self._replay_until:
            self._latched, self._replay_until = False, time.monotonic() + REPLAY
            self._node.destroy_subscription(self._kept)
            self._kept = self._subscribe(qos.MAIL, self._on_latched)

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
        for profile in (qos.LATCHED, qos.SENSOR):  # the second gets any copy that is not lost
            node.create_subscription(Bool, ENABLED, self._on_state, profile)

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
