"""Where a base is on the map: by its odometry and where that began, or by motion capture.

No I/O. Points and headings are complex numbers, as in `tasks.bases`.
"""

import cmath
import math
from typing import Any

from marl_ros.ros.drivers.freshness import Freshness
from marl_ros.ros.interface import from_stamp

LARGEST_JUMP = 0.15  # m between two odometry messages, beyond what the base can drive
LONGEST_BLIND_DRIVE = 1.0  # s; a base that is out of touch has stopped by then
VELOCITY_SPAN = 0.05  # s between the poses that motion capture's velocity is taken from


def _planar(pose: Any, y_is_up: bool = False) -> tuple[complex, complex] | None:
    """A pose's position and heading on the floor, unless it has none."""
    p, q = pose.position, pose.orientation
    forward = q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    left = 2 * (q.w * q.y - q.x * q.z) if y_is_up else 2 * (q.x * q.y + q.w * q.z)
    where, facing = complex(p.x, -p.z if y_is_up else p.y), complex(forward, left)
    return (where, facing / abs(facing)) if cmath.isfinite(where + facing) and facing else None


class Locator:
    def __init__(self) -> None:
        self.freshness = Freshness()
        self.where, self.facing, self.speed, self.turn = 0j, 1 + 0j, 0.0, 0.0
        self.lost = False  # for good: its place on the map is no longer known

    def state(self, now: float) -> tuple[float, ...]:
        """A row of `tasks.bases`, carried on to `now`, so that all robots are seen at one time."""
        age = now - self.freshness.sensed_at if now > 0 else 0.0
        swing = cmath.rect(1, self.turn * age / 2)
        where = self.where + self.facing * swing * self.speed * age
        half = cmath.sqrt(self.facing) * swing
        return where.real, where.imag, half.imag, half.real, self.speed, self.turn


class Odometer(Locator):
    def __init__(self, start: tuple[float, float, float], max_speed: float) -> None:
        super().__init__()
        self._origin, self._axis = complex(*start[:2]), cmath.rect(1, start[2])
        self._max_speed = max_speed

    def take(self, odometry: Any, now: float) -> bool:
        """Whether the message is news."""
        pose, twist = _planar(odometry.pose.pose), odometry.twist.twist
        gap = now - self.freshness.sensed_at
        if not (
            pose
            and math.isfinite(twist.linear.x + twist.angular.z)
            and self.freshness.accept(from_stamp(odometry.header.stamp) / 1e9, now)
        ):
            return False
        where = self._origin + self._axis * pose[0]
        farthest = LARGEST_JUMP + self._max_speed * min(gap, LONGEST_BLIND_DRIVE)
        self.lost |= math.isfinite(gap) and abs(where - self.where) > farthest
        self.where, self.facing = where, self._axis * pose[1]
        self.speed, self.turn = twist.linear.x, twist.angular.z
        return True


class Tracker(Locator):
    """A hidden marker's pose is repeated exactly, which a seen one's never is."""

    def __init__(self, y_is_up: bool) -> None:
        super().__init__()
        self._y_is_up = y_is_up
        self._before = -math.inf, self.where, self.facing

    def take(self, message: Any, now: float) -> bool:
        pose, stamp = _planar(message.pose, self._y_is_up), from_stamp(message.header.stamp) / 1e9
        if not pose or pose == (self.where, self.facing) or not self.freshness.accept(stamp, now):
            return False
        self.where, self.facing = pose
        then, where, facing = self._before
        if (span := self.freshness.sensed_at - then) >= VELOCITY_SPAN:
            self.speed = ((self.where - where) / self.facing).real / span
            self.turn = cmath.phase(self.facing / facing) / span
            self._before = self.freshness.sensed_at, self.where, self.facing
        return True
