import math

import numpy as np
import pytest

from marl_ros.arrays import record
from marl_ros.coordination.scheduler import StepStamp

wire = pytest.importorskip("marl_ros.ros.transport.wire", reason="needs ROS 2, or the 'ros' extra")

from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray

FIELDS = record(action=float, sight=record(tip=(float, (3,))))


@pytest.fixture
def sent():
    kind = wire.Format("command", FIELDS, {"action": range(3)})
    serialised = kind.encode(StepStamp(7, 8, 0), np.array([2, 0.1, 0.2, 0.3]))
    return kind, deserialize_message(serialised, Float64MultiArray)


def test_a_message_says_what_it_is_and_comes_back_exactly(sent):
    kind, message = sent
    assert (
        message.layout.dim[0].label == "marl_ros/command/1: episode step sweep action sight.tip[3]"
    )
    assert list(message.data) == [7, 8, 0, 2, 0.1, 0.2, 0.3]
    message.layout.dim[0].stride = 0  # as `ros2 topic pub` would leave it
    step_stamp, body = kind.decode(serialize_message(message))
    assert (step_stamp, list(body)) == ((7, 8, 0), [2, 0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda message: message.layout.dim.clear(), "its label is ''"),
        (lambda message: message.data.pop(), "it has 6 numbers, not 7"),
        (lambda message: message.data.__setitem__(5, math.inf), "not finite"),
        (lambda message: message.data.__setitem__(3, 3), "3 is no valid action"),
        (lambda message: message.data.__setitem__(1, 0.5), "0.5 is no valid step"),
    ],
)
def test_a_malformed_message_is_refused_with_the_cause(sent, spoil, cause):
    kind, message = sent
    spoil(message)
    with pytest.raises(wire.MalformedError, match=cause):
        kind.decode(serialize_message(message))


@pytest.mark.parametrize("length", range(1, 10))
def test_rclpy_reads_what_is_written_however_the_label_is_padded(length):
    kind = wire.Format("k" * length, record(value=float))
    message = deserialize_message(
        kind.encode(StepStamp(1, 2, 3), np.array([0.5])), Float64MultiArray
    )
    (dimension,) = message.layout.dim
    assert (dimension.label, dimension.size, dimension.stride) == (kind.label, 4, 4)
    assert list(message.data) == [1, 2, 3, 0.5]
