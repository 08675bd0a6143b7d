"""A real base's lidar: its latest returns, and whether it still reports. NumPy alone."""

import cmath
import math
from typing import Any

import numpy as np

from marl_ros.ros.drivers.plausibility.freshness import Freshness
from marl_ros.ros.interface import from_stamp
from marl_ros.ros.robots.scans import scan_topic

LIDAR_POSES = {"turtlebot3": (-0.032, 0, 0), "turtlebot4": (-0.04, 0, math.pi / 2)}
SILENCE = 0.6  # s: three of a TurtleBot3's scans
GUARDED_GAP, GUARDED_TIME = 0.01, 0.35  # m, and s at the commanded speed, that must be free ahead


class Scanner:
    def __init__(self, scenario: Any, robot: str, radius: float) -> None:
        """`scenario` is a task's settings or a guard's, and `radius` that of the base."""
        self.topic, hardware = scenario.topic(scan_topic(robot)), scenario.hardware
        x, y, yaw = hardware.lidar_pose or LIDAR_POSES.get(hardware.kind, (0, 0, 0))
        self._at, self._axis, self._radius = complex(x, y), cmath.rect(1, yaw), radius
        self.freshness = Freshness()
        self.points = np.zeros(0, complex)  # in the base's frame

    def take(self, scan: Any, now: float) -> bool:
        """Whether a LaserScan is news. A range of -inf is too near to measure, and 0 is none."""
        is_sound = len(scan.ranges) > 0 and math.isfinite(scan.angle_min + scan.angle_increment)
        if not (is_sound and self.freshness.accept(from_stamp(scan.header.stamp) / 1e9, now)):
            return False
        ranges = np.array(scan.ranges, float)
        ranges[ranges == -math.inf] = scan.range_min
        rays = np.flatnonzero((ranges > 0) & (ranges >= scan.range_min) & (ranges < scan.range_max))
        seen = ranges[rays] * np.exp(1j * (scan.angle_min + scan.angle_increment * rays))
        self.points = self._at + self._axis * seen
        return True

    def is_silent(self, now: float) -> bool:
        return now - self.freshness.sensed_at > SILENCE

    def objection(self, speed: float, now: float) -> str | None:
        """Why the base must not go straight on at this speed, if it must not."""
        if speed and self.is_silent(now):
            return f"no scan for {SILENCE:g} s"
        ahead, beside = self.points.real * np.sign(speed), np.abs(self.points.imag)
        in_the_way = (ahead > 0) & (beside < self._radius)
        runs = ahead[in_the_way] - np.sqrt(self._radius**2 - beside[in_the_way] ** 2)
        is_blocked = np.any(runs < GUARDED_GAP + GUARDED_TIME * abs(speed))
        return "the lidar sees something in the way" if is_blocked else None
