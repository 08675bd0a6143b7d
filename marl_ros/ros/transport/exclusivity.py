"""A simulator gives way to real robots and to any other driver, however late it discovers them.

Of two simulators the younger gives way, so starting a second one never ends the first.
"""

import time
from collections.abc import Sequence

from rclpy.node import Node
from std_msgs.msg import Header

from marl_ros.ros.interface import from_stamp, to_stamp
from marl_ros.ros.nodes.enable_latch import ENABLED
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import UNNAMED, node_name, refusal

SIMULATORS = "/simulators"  # each one's name, and when it started
LOOK_EVERY = 0.25  # s


def only_simulated(node: Node, sensor_topics: Sequence[str]) -> bool:
    """Whether, as far as `node` has discovered, nothing but a simulator would obey a command."""
    is_shared = any(node.count_publishers(topic) > 1 for topic in sensor_topics)
    return bool(node.count_publishers(SIMULATORS)) and not is_shared


def simulation_nearby(node: Node) -> str | None:
    """For the supervisor of real robots, whose `/enable` must reach no simulation as well."""
    if ends := node.get_publishers_info_by_topic(SIMULATORS):
        return f"the simulation of {node_name(ends[0])} shares /enable; stop it"
    return None


class ExclusivityCheck:
    def __init__(self, node: Node, topics: Sequence[str]) -> None:
        self._node, self._topics, self._since = node, [*topics, ENABLED], time.time_ns()
        own = Header(stamp=to_stamp(self._since), frame_id=node.get_fully_qualified_name())
        node.create_publisher(Header, SIMULATORS, qos.LATCHED).publish(own)
        node.create_subscription(Header, SIMULATORS, self._on_simulator, qos.MAIL)
        node.create_timer(LOOK_EVERY, self._look)

    def _on_simulator(self, other: Header) -> None:
        if from_stamp(other.stamp) < self._since:
            raise refusal(f"{other.frame_id} already publishes /clock")

    def _look(self) -> None:
        for topic in self._topics:
            for end in self._node.get_publishers_info_by_topic(topic):
                if end.node_name not in (self._node.get_name(), UNNAMED):
                    raise refusal(f"{node_name(end)} already publishes {topic}")
