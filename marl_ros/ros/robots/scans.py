"""Both ends of `/NAME/scan`. `ranges` is a world's own array, with the rows of `robots.scans`."""

import math
from array import array
from collections.abc import Sequence
from functools import partial

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from marl_ros.arrays import Floats
from marl_ros.robots.scans import LONGEST_RANGE, RAYS, SHORTEST_RANGE
from marl_ros.ros.interface import from_stamp, to_stamp
from marl_ros.ros.robots.bases import Bases, BasesBridge, base_frame
from marl_ros.ros.transport import qos


def scan_topic(robot: str) -> str:
    return f"/{robot}/scan"


class ScanningBases(Bases):
    """Simulated bases with lidars. A reading is whole once every robot's scan has come too."""

    def __init__(
        self, node: Node, names: Sequence[str], states: Floats, commands: Floats, ranges: Floats
    ) -> None:
        self._ranges, self._scans = ranges, np.full_like(ranges, np.inf)
        self._scanned_at, self._located_at = [0] * len(ranges), 0
        super().__init__(node, names, states, commands)
        for robot, name in enumerate(names[: len(ranges)]):
            receive = partial(self._on_scan, robot)
            node.create_subscription(LaserScan, scan_topic(name), receive, qos.SENSOR)

    @property
    def sensed_at(self) -> int:
        return min(self._located_at, *self._scanned_at)

    @sensed_at.setter
    def sensed_at(self, stamp: int) -> None:
        self._located_at = stamp

    def read(self) -> None:
        super().read()
        self._ranges[:] = self._scans

    def _on_scan(self, robot: int, scan: LaserScan) -> None:
        stamp = from_stamp(scan.header.stamp)
        if len(scan.ranges) == RAYS and stamp >= self._scanned_at[robot]:
            self._scans[robot], self._scanned_at[robot] = scan.ranges, stamp
            self.on_reading()


class ScanningBridge(BasesBridge):
    def __init__(
        self, node: Node, names: Sequence[str], states: Floats, commands: Floats, ranges: Floats
    ) -> None:
        super().__init__(node, names, states, commands)
        self._ranges, self._scanners = ranges, []
        for name in names[: len(ranges)]:
            step = math.tau / RAYS
            scan = LaserScan(angle_increment=step, angle_max=math.tau - step)
            scan.range_min, scan.range_max = SHORTEST_RANGE, LONGEST_RANGE
            scan.header.frame_id = base_frame(name)
            publisher = node.create_publisher(LaserScan, scan_topic(name), qos.RELIABLE)
            self._scanners.append((publisher, scan))

    def publish(self, stamp: int) -> None:
        for (publisher, scan), row in zip(self._scanners, self._ranges, strict=True):
            scan.header.stamp, scan.ranges = to_stamp(stamp), array("f", row.tobytes())
            publisher.publish(scan)
        super().publish(stamp)
