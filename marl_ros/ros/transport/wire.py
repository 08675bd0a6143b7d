"""The wire format: a record of floats as a `Float64MultiArray` that says what it is.

The one layout label is `marl_ros/KIND/VERSION: episode step sweep FIELD FIELD[SIZE] …`, and the
data are those numbers in that order. Serialised, every message of a kind starts with the same bytes
and ends with its numbers, so they are written and read without building message objects,
which would add a third to the time of a simulation at full speed.
"""

import array
import math
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64MultiArray

from marl_ros.arrays import Floats
from marl_ros.coordination.scheduler import StaleError, StepStamp
from marl_ros.ros.transport import qos

VERSION = 1
HEAD = len(StepStamp._fields)
_MOMENT = struct.Struct(f"{HEAD}d")


class MalformedError(ValueError):
    """A message that is not what its topic carries."""


class Format:
    def __init__(
        self,
        kind: str,
        fields: np.dtype[Any],
        whole: Mapping[str, range] = {},
        copies: int = 0,
        profile: QoSProfile = qos.MAIL,
    ) -> None:
        """`whole` gives the values allowed in fields that compiled code uses as indices.

        With `copies`, delivery is not assured: each message is sent that many times instead.
        """
        self.kind, self.fields = kind, fields
        self._copies, self._qos = copies, qos.PERISHABLE if copies else profile
        leaves = list(_leaves(fields))
        names = (name if size == 1 else f"{name}[{size}]" for name, size in leaves)
        self.label = f"marl_ros/{kind}/{VERSION}: {' '.join((*StepStamp._fields, *names))}"
        columns = [*StepStamp._fields, *(name for name, size in leaves for _ in range(size))]
        allowed = {**dict.fromkeys(StepStamp._fields, range(2**53)), **whole}
        self._whole = [
            (i, name, allowed[name]) for i, name in enumerate(columns) if name in allowed
        ]
        self._size = len(columns)
        self._preamble = _preamble(self.label, self._size)

    def encode(self, step_stamp: StepStamp, body: Floats) -> bytes:
        """The serialised message."""
        return self._preamble + _MOMENT.pack(*step_stamp) + body.tobytes()

    def decode(self, serialised: bytes) -> tuple[StepStamp, Floats]:
        numbers = serialised[len(self._preamble) :]
        if serialised.startswith(self._preamble) and len(numbers) == 8 * self._size:
            data = array.array("d", numbers)
        else:
            data = self._numbers_of(deserialize_message(serialised, Float64MultiArray))
        if not math.isfinite(sum(data)):
            raise MalformedError("it is malformed: it has a number that is not finite")
        for column, name, allowed in self._whole:
            if not (data[column].is_integer() and int(data[column]) in allowed):
                raise MalformedError(f"it is malformed: {data[column]:g} is no valid {name}")
        return StepStamp(int(data[0]), int(data[1]), int(data[2])), np.frombuffer(data)[HEAD:]

    def _numbers_of(self, message: Float64MultiArray) -> Any:
        """For a message that someone else has laid out."""
        dimensions, data = message.layout.dim, message.data
        label = dimensions[0].label if dimensions else ""
        if label != self.label:
            raise MalformedError(
                f"it is malformed: its label is {label[:200]!r}, not {self.label!r}"
            )
        if len(data) != self._size:
            raise MalformedError(f"it is malformed: it has {len(data)} numbers, not {self._size}")
        return data

    def sender(self, node: Node, topic: str) -> Callable[[StepStamp, Floats], None]:
        publisher = node.create_publisher(Float64MultiArray, topic, self._qos)

        def send(step_stamp: StepStamp, body: Floats) -> None:
            message = self.encode(step_stamp, body)
            for _ in range(self._copies or 1):
                publisher.publish(message)

        return send

    def listen(self, node: Node, topic: str, receive: Callable[[StepStamp, Floats], None]) -> None:
        """Pass on each message; one that is malformed, or that `receive` finds stale, is logged."""
        latest = None

        def deliver(message: bytes) -> None:
            nonlocal latest
            if self._copies and message == latest:
                return
            latest = message
            try:
                receive(*self.decode(message))
            except MalformedError as error:
                text = f"ignored a message on {subscription.topic_name}: {error}"
                node.get_logger().warning(text, throttle_duration_sec=1)
            except StaleError as error:  # throttled apart from the above
                text = f"ignored a message on {subscription.topic_name}: {error}"
                node.get_logger().warning(text, throttle_duration_sec=1)

        subscription = node.create_subscription(
            Float64MultiArray, topic, deliver, self._qos, raw=True
        )


def _preamble(label: str, size: int) -> bytes:
    """All of the message's little-endian CDR up to its numbers.

    rclpy's own serialiser leaves the padding uninitialised, so its bytes could not be compared.
    """
    text = label.encode() + b"\0"
    layout = struct.pack("<II", 1, len(text)) + text + bytes(-len(text) % 4)
    layout += struct.pack("<IIII", size, size, 0, size)  # size, stride, offset; the data's length
    return b"\0\1\0\0" + layout + bytes(-len(layout) % 8)


def _leaves(fields: np.dtype[Any]) -> Iterator[tuple[str, int]]:
    for name in fields.names or ():
        if fields[name].names:
            yield from ((f"{name}.{inner}", size) for inner, size in _leaves(fields[name]))
        elif fields[name].base != np.float64:
            raise TypeError(f"the field '{name}' travels over topics, so it must be a float")
        else:
            yield name, math.prod(fields[name].shape)
