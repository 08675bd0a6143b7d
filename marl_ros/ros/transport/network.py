"""Who else is on the network: keeping a simulation to itself, and two drivers off one robot."""

import os
import time
from collections.abc import Sequence
from importlib.metadata import version
from types import TracebackType
from typing import TYPE_CHECKING

import rclpy
from rclpy.duration import Infinite
from rclpy.node import Node
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible
from rclpy.signals import SignalHandlerOptions

from marl_ros.errors import InputError
from marl_ros.files import shipped

if TYPE_CHECKING:  # rclpy renames this module after Kilted
    from rclpy.topic_endpoint_info import TopicEndpointInfo

# In seconds, for simulations and for real robots. It can take longer, so the nodes go on looking.
QUICK_DISCOVERY, DISCOVERY = 0.6, 1.0
UNNAMED = "_NODE_NAME_UNKNOWN_"  # a node whose topics were discovered before its name
# What a reliable publisher offers, spelt as the graph spells what subscribers ask for.
_OFFERED = QoSProfile(
    depth=1,
    deadline=Infinite,
    liveliness=LivelinessPolicy.AUTOMATIC,
    liveliness_lease_duration=Infinite,
)
_PROFILES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"  # Fast DDS 2, and 3
_SERVERS = "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE"
_TRANSPORT_CHOICES = *_PROFILES, *_SERVERS, "FASTDDS_BUILTIN_TRANSPORTS"
# Each of these can make DDS reach other computers, whatever the discovery range.
_WAYS_OUT = (
    *_PROFILES,
    *_SERVERS,
    "ROS_STATIC_PEERS",
    "ROS_LOCALHOST_ONLY",
    "FASTDDS_ENVIRONMENT_FILE",
)


def profile_setting(confined: bool) -> dict[str, str]:
    """The environment variable that gives this ROS's Fast DDS one of the shipped profiles."""
    is_third = int(version("rclpy").partition(".")[0]) >= 9  # from Kilted on
    network = "network_fastdds3.xml" if is_third else "network.xml"
    return {_PROFILES[is_third]: str(shipped("config", "localhost.xml" if confined else network))}


def confine_to_localhost() -> None:
    """For this process and those it starts, so that a simulated command reaches no real robot."""
    rmw = os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if not rmw.startswith("rmw_fastrtps_"):
        raise InputError(
            f"RMW_IMPLEMENTATION: with {rmw}, a simulation could reach real robots. "
            "Unset it, or give --network (network:=true) if no robot is on this network"
        )
    os.environ["RMW_IMPLEMENTATION"] = rmw
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # Fast DDS's profile in the working directory
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    os.environ.update(profile_setting(confined=True))


def join_network(arguments: list[str], context: rclpy.Context | None = None) -> None:
    """Start rclpy, leaving signals to the caller, and transports to a user who has chosen them."""
    if not any(map(os.environ.get, _TRANSPORT_CHOICES)):
        os.environ.update(profile_setting(confined=False))
    if os.environ.get("ROS_DISCOVERY_SERVER"):
        os.environ.setdefault("ROS_SUPER_CLIENT", "true")  # a plain client is not shown the graph
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)


class GraphMonitor:
    """Watches the ROS graph while a run is being prepared, before any of its nodes exists."""

    def __init__(self, seconds: float = DISCOVERY) -> None:
        self._seconds = seconds

    def __enter__(self) -> "GraphMonitor":
        self._context, self._since = rclpy.Context(), time.monotonic()
        join_network([], self._context)
        self.node = rclpy.create_node(
            f"_marl_ros_lookout_{os.getpid()}",
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.node.destroy_node()
        self._context.shutdown()

    def settle(self) -> None:
        """Give discovery its time."""
        time.sleep(max(self._since + self._seconds - time.monotonic(), 0))

    def refuse_publishers(self, topics: Sequence[str], what: str = "driver") -> None:
        self.settle()
        if other := other_publisher(self.node, topics):
            raise refusal(other, what)


def refusal(other: str, what: str = "driver") -> InputError:
    return InputError(
        f"a second {what} is refused: {other}. Stop it, or give this run another ROS_DOMAIN_ID"
    )


def node_name(end: "TopicEndpointInfo") -> str:
    if end.node_name == UNNAMED:
        return "another node"
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"


def other_publisher(node: Node, topics: Sequence[str]) -> str | None:
    """Who publishes one of these topics, other than `node`. It may have the same name."""
    own = [publisher.topic_name for publisher in node.publishers]
    for topic in topics:
        names = [node_name(end) for end in node.get_publishers_info_by_topic(topic)]
        if len(names) > own.count(topic):
            other = min(names, key=lambda name: name == node.get_fully_qualified_name())
            return f"{other} already publishes {topic}"
    return None


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def unheard(node: Node, topic: str, kind: type) -> str | None:
    """Why commands of this kind, published on a topic, would reach nobody."""
    listeners = node.get_subscriptions_info_by_topic(topic)
    if not listeners:
        return f"nothing subscribes to {topic}"
    ours = type_name(kind)
    fitting = [listener for listener in listeners if listener.topic_type == ours]
    if not fitting:
        other = listeners[0]
        return f"{node_name(other)} takes {other.topic_type} on {topic}, but is sent {ours}"
    verdicts = [qos_check_compatible(_OFFERED, listener.qos_profile) for listener in fitting]
    if all(verdict == QoSCompatibility.ERROR for verdict, _ in verdicts):
        reason = verdicts[0][1].replace("ERROR:", "").strip(" ;")
        return f"the QoS of {node_name(fitting[0])} on {topic} does not match: {reason}"
    return None
