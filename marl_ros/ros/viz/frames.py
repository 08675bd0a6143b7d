"""TF. The only importer of `tf2_msgs`, which a ROS 2 installation has and the wheels lack."""

from collections.abc import Iterable
from importlib.util import find_spec

from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header
from transforms3d.quaternions import mat2quat

from marl_ros.arrays import Floats
from marl_ros.ros.interface import to_stamp
from marl_ros.ros.transport import qos

FIXED_FRAME = "map"

Edge = tuple[str, str, Floats]  # parent frame, child frame, and the child in the parent as 4×4


class Frames:
    def __init__(self, node: Node, static: Iterable[Edge]) -> None:
        """Publishes the `static` transforms at once, all in one message as `/tf_static` needs."""
        self.available = find_spec("tf2_msgs") is not None
        if not self.available:
            node.get_logger().info("no TF is published, since tf2_msgs is not installed")
            return
        from tf2_msgs.msg import TFMessage

        self._message = TFMessage
        self._moving = node.create_publisher(TFMessage, "/tf", QoSProfile(depth=100))
        self._static = node.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        self._static.publish(TFMessage(transforms=[_stamped(0, *edge) for edge in static]))
        self._published_at = -1

    def publish(self, stamp: int, moving: Iterable[Edge]) -> None:
        if self.available and stamp > self._published_at:  # tf2 complains of a repeated stamp
            self._published_at = stamp
            self._moving.publish(self._message(transforms=[_stamped(stamp, *e) for e in moving]))


def _stamped(stamp: int, parent: str, child: str, child_in_parent: Floats) -> TransformStamped:
    x, y, z = child_in_parent[:3, 3].tolist()
    qw, qx, qy, qz = mat2quat(child_in_parent[:3, :3]).tolist()
    return TransformStamped(
        header=Header(stamp=to_stamp(stamp), frame_id=parent),
        child_frame_id=child,
        transform=Transform(
            translation=Vector3(x=x, y=y, z=z), rotation=Quaternion(x=qx, y=qy, z=qz, w=qw)
        ),
    )
