"""Checks of a live ROS graph, each with a remedy. Nothing here publishes."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from marl_ros.ros.interface import from_stamp
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import node_name, type_name, unheard

LISTEN_FOR = 2.0  # s
SEEK_FOR = 5.0  # s in all, for nodes that discovery has yet to find
LARGEST_OFFSET = 0.25  # s between a sensor's stamps and this computer's clock


class Finding(NamedTuple):
    subject: str
    seen: str
    remedy: str | None = None  # None if all is well

    def __str__(self) -> str:
        return f"{self.subject}: {self.seen}" + (f"; {self.remedy}" if self.remedy else "")


class Preflight:
    def __init__(self, node: Node, period: float) -> None:
        self.node, self._period = node, period
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._patience = SEEK_FOR
        self.heard: dict[str, list[Any]] = {}
        self._delays: dict[str, list[float]] = {}
        self.arrivals: dict[str, list[float]] = {}

    def seek(self, found: Callable[[], object]) -> None:
        began = time.monotonic()
        while not found() and time.monotonic() < began + self._patience:
            self._executor.spin_once(timeout_sec=0.05)
        self._patience -= time.monotonic() - began

    def sensors(self, kinds: Mapping[str, type]) -> Iterator[Finding]:
        """Listen to these topics for a while. Their messages are then in `heard`."""
        self.seek(lambda: all(map(self.node.count_publishers, kinds)))
        faults = {topic: self._unpublished(topic, kind) for topic, kind in kinds.items()}
        for topic, kind in kinds.items():
            self.heard[topic], self._delays[topic], self.arrivals[topic] = [], [], []
            if not faults[topic]:
                self.node.create_subscription(kind, topic, self._recorder(topic), qos.SENSOR)
        self.seek(lambda: all(self.heard[topic] or faults[topic] for topic in kinds))
        until = time.monotonic() + LISTEN_FOR
        while (left := until - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)
        for topic, fault in faults.items():
            yield from [fault] if fault else self._timing(topic)

    def commands(self, topic: str, kind: type, other_type: str = "") -> Finding:
        """Whether something would obey. `other_type` is the remedy if it takes another type."""
        self.seek(lambda: self.node.count_subscribers(topic))
        fault = unheard(self.node, topic, kind)
        listeners = self.node.get_subscriptions_info_by_topic(topic)
        if not fault:
            return Finding(topic, f"heard by {', '.join(map(node_name, listeners))}")
        if not listeners:
            return Finding(topic, fault, self._elsewhere(topic, kind))
        if all(listener.topic_type != type_name(kind) for listener in listeners):
            return Finding(topic, fault, other_type or "remap it to a topic of the right type")
        return Finding(topic, fault, "have the robot subscribe volatile, without a deadline")

    def _recorder(self, topic: str) -> Callable[[Any], None]:
        def record(message: Any) -> None:
            self.heard[topic].append(message)
            self.arrivals[topic].append(time.monotonic())
            self._delays[topic].append(time.time() - from_stamp(message.header.stamp) / 1e9)

        return record

    def _unpublished(self, topic: str, kind: type) -> Finding | None:
        sources = self.node.get_publishers_info_by_topic(topic)
        if not sources:
            return Finding(topic, "nothing publishes it", self._elsewhere(topic, kind))
        if all(source.topic_type != type_name(kind) for source in sources):
            seen = f"{node_name(sources[0])} publishes {sources[0].topic_type}"
            return Finding(topic, seen, f"remap it to a topic of {type_name(kind)}")
        return None

    def _elsewhere(self, topic: str, kind: type) -> str:
        topics = self.node.get_topic_names_and_types()
        alike = [name for name, types in topics if type_name(kind) in types and name != topic]
        if nearest := get_close_matches(topic, alike, n=1, cutoff=0):
            return f"start the robot; or if {nearest[0]} is meant, remap: {{{topic}: {nearest[0]}}}"
        return "start the robot, with this ROS_DOMAIN_ID and a discovery range that reaches here"

    def _timing(self, topic: str) -> Iterator[Finding]:
        arrivals, needed = self.arrivals[topic], 1 / self._period
        stamps = {from_stamp(message.header.stamp) for message in self.heard[topic]}
        if len(arrivals) < 2:
            seen = f"{len(arrivals)} messages in {LISTEN_FOR:g} s"
            yield Finding(
                topic, seen, "see that its node is active, and that no firewall stops UDP"
            )
            return
        if stamps != {0} and len(stamps) == 1:
            yield Finding(topic, "its stamp is frozen", "restart the node that publishes it")
            return
        count = len(arrivals) if stamps == {0} else len(stamps)
        rate = (count - 1) / (arrivals[-1] - arrivals[0])
        if stamps != {0}:  # a busy computer drops messages, but cannot shorten their intervals
            ordered = sorted(stamps)
            rate = max(rate, 1e9 / statistics.median(b - a for a, b in pairwise(ordered)))
        slow = f"publish it at {needed:g} Hz or more" if rate < 0.9 * needed else None
        yield Finding(topic, f"{rate:.0f} Hz", slow)
        if stamps != {0}:
            offset = min(self._delays[topic])
            seen = f"its clock is {abs(offset):.3f} s {'behind' if offset > 0 else 'ahead'}"
            remedy = "synchronise the computers with chrony, and leave use_sim_time off"
            yield Finding(topic, seen, remedy if abs(offset) > LARGEST_OFFSET else None)
