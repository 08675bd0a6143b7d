"""Both ends of `/map`."""

import math
from array import array

import numpy as np
from nav_msgs.msg import OccupancyGrid as MapMessage
from rclpy.node import Node

from marl_ros.errors import InputError
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.ros.transport import qos
from marl_ros.ros.viz.frames import FIXED_FRAME

MAP_TOPIC = "/map"


def publish_map(node: Node, grid: OccupancyGrid, topic: str = MAP_TOPIC) -> None:
    """Latched, as Nav2's map server does it."""
    message = MapMessage(data=array("b", grid.cells.tobytes()))
    message.header.frame_id, info = FIXED_FRAME, message.info
    info.height, info.width = grid.cells.shape
    info.resolution = grid.resolution
    info.origin.position.x, info.origin.position.y = grid.origin.real, grid.origin.imag
    facing = info.origin.orientation
    facing.z, facing.w = math.sin(grid.yaw / 2), math.cos(grid.yaw / 2)
    node.create_publisher(MapMessage, topic, qos.LATCHED).publish(message)


def to_grid(message: MapMessage, topic: str = MAP_TOPIC) -> OccupancyGrid:
    info, frame = message.info, message.header.frame_id.lstrip("/")
    corner, facing = info.origin.position, info.origin.orientation
    if frame not in ("", FIXED_FRAME):
        raise InputError(f"{topic}: its frame is '{frame}', not '{FIXED_FRAME}'")
    if len(message.data) != info.width * info.height:
        raise InputError(f"{topic}: {len(message.data)} cells for {info.width} × {info.height}")
    if not (info.resolution >= 0.001 and math.isfinite(corner.x + corner.y + facing.z + facing.w)):
        raise InputError(f"{topic}: its resolution or its origin makes no sense")
    cells = np.array(message.data, np.int8).reshape(info.height, info.width)
    origin, yaw = complex(corner.x, corner.y), 2 * math.atan2(facing.z, facing.w)
    resolution = float(str(np.float32(info.resolution)))  # 0.05, and not its nearest float32
    return OccupancyGrid(cells, resolution, origin, yaw, topic)
