"""Recording what nodes send and hear, as they do so.

A recorder that subscribed instead would miss each topic's first messages, and would look like a
robot that listens to commands.
"""

from itertools import count
from typing import TYPE_CHECKING, Any

from rclpy.serialization import deserialize_message, serialize_message

from marl_ros.ros.nodes.spinning import ClosingNode

if TYPE_CHECKING:
    from marl_ros.ros.transport.bag import Bag

_spare: dict[tuple[type, int], int] = {}  # bytes, in the last message of this type and length


class Recording:
    """A bag that the nodes of one process share."""

    def __init__(self, bag: "Bag") -> None:
        self.bag, self.published = bag, set[str]()


class RecordedNode(ClosingNode):
    _recording: Recording | None = None

    def __init__(self, name: str, recording: Recording | None = None, **options: Any) -> None:
        super().__init__(name, **options)
        self._recording = recording

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        publisher: Any = super().create_publisher(*arguments, **options)
        if self._recording:
            name, publish = publisher.topic_name, publisher.publish
            self._recording.published.add(name)
            record = self._recording.bag.recorder(name, publisher.msg_type, publisher.qos_profile)

            def publish_and_record(message: Any) -> None:
                serialised = _serialised(message)
                publish(serialised)
                record(serialised)

            publisher.publish = publish_and_record
        return publisher

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        subscription: Any = super().create_subscription(*arguments, **options)
        if recording := self._recording:
            name, callback = subscription.topic_name, subscription.callback
            topic = name, subscription.msg_type, subscription.qos_profile

            def hear_and_record(message: Any) -> None:
                if name not in recording.published:
                    recording.bag.recorder(*topic)(_serialised(message))
                callback(message)

            subscription.callback = hear_and_record
        return subscription


def _serialised(message: Any) -> bytes:
    return message if isinstance(message, bytes) else _trimmed(serialize_message(message), message)


def _trimmed(serialised: bytes, message: object) -> bytes:
    """Without the spare bytes that rclpy leaves for each empty array, which some readers refuse."""
    kind, length = type(message), len(serialised)

    def is_whole(spare: int) -> bool:
        try:
            deserialize_message(serialised[: length - spare], kind)
        except RuntimeError:
            return False
        return True

    spare = _spare.get((kind, length))
    if spare is None or (spare and not is_whole(spare)):
        spare = _spare[kind, length] = next(n for n in count(0, 4) if not is_whole(n + 4))
    return serialised[: length - spare]
