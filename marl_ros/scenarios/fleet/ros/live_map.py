"""Taking the map from a map server."""

import os
import time
from functools import cache

import rclpy
from nav_msgs.msg import OccupancyGrid as MapMessage
from rclpy.executors import SingleThreadedExecutor

from marl_ros.errors import InputError
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.ros.robots.occupancy import to_grid
from marl_ros.ros.transport import qos
from marl_ros.ros.transport.network import join_network

PATIENCE = 15.0  # s


@cache
def receive_map(topic: str) -> OccupancyGrid:
    """The map that is latched on a topic now. Later ones are not heard."""
    context, deadline = rclpy.Context(), time.monotonic() + PATIENCE
    join_network([], context)
    node = rclpy.create_node(f"map_reader_{os.getpid()}", context=context)
    heard: list[MapMessage] = []
    node.create_subscription(MapMessage, topic, heard.append, qos.LATCHED)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        while not heard and time.monotonic() < deadline:
            executor.spin_once(0.1)
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()
    if not heard:
        raise InputError(f"map: nothing came on {topic} in {PATIENCE:g} s; is a map server active?")
    return to_grid(heard[-1], topic)
