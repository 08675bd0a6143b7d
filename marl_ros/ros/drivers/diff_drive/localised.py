"""A base that is placed on the map by a localiser, such as AMCL, and followed by its odometry."""

import cmath
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from marl_ros.robots.bases import Base
from marl_ros.robots.pose_filter import LATEST_FIX, PoseFilter, Step
from marl_ros.ros.drivers.plausibility.bases import BaseMonitor

VAGUEST = 0.6, 0.6, 0.6  # standard deviations of x, y and yaw; RViz's first estimate has 0.5 m
LARGEST_CORRECTION = 0.5, 0.7  # m and rad; a fix that is farther off means that it was lost
LONGEST_UNFIXED = 2.0  # m driven
EASING = 1.0  # s: the time constant with which a correction is taken up
GIVE_POSE = "give its localiser its pose, as with RViz's 2D Pose Estimate"


class LocalisedBase(BaseMonitor):
    """Its odometry is checked as any base's is. Fixes move only the odometry's frame on the map."""

    def __init__(self, name: str, timeout: float, base: Base, may_be_blocked: bool = False) -> None:
        super().__init__(name, timeout, (0, 0, 0), base, True, may_be_blocked)
        self.lost: str | None = f"{name} has not been localised; {GIVE_POSE}"
        self._filter: PoseFilter | None = None
        self._odometry: tuple[float, complex, complex] | None = None  # its stamp and pose
        self._steps: deque[Step] = deque()  # the latest, which a first fix may lie before
        self._fixed_at, self._unfixed = -math.inf, 0.0  # the last fix's stamp, and m driven since

    def take(self, reading: Sequence[float], stamp: float, now: float, enabled: bool) -> bool:
        is_believed = super().take(reading, stamp, now, enabled)
        if self._is_lost:  # it has rebooted: follow the new odometry, from the next fix on
            self._filter, self._odometry, self._fixed_at = None, None, stamp
            self._is_lost, self.located_at = False, -math.inf
            self.lost = f"the odometry of {self.name} has begun again; {GIVE_POSE}"
            self._steps.clear()
        if not is_believed:
            return False
        before, self._odometry = self._odometry, (stamp, *self._last_pose)
        if before:
            (then, where, facing), (there, heading) = before, self._last_pose
            self._advance(Step(stamp, (there - where) / facing, cmath.phase(heading / facing)))
            self._ease(1 - math.exp(-max(stamp - then, 0.0) / EASING))
        else:
            self._ease(1.0)
        return True

    def fix(
        self, where: complex, yaw: float, variances: Sequence[float], stamp: float, now: float
    ) -> None:
        """Take a pose on the map. Its stamp is on the odometry's clock, or 0 for now."""
        stamp, spread = stamp or (self._odometry or (0.0,))[0], np.array(variances, float)
        if stamp <= self._fixed_at or not math.isfinite(abs(where) + yaw + spread.sum()):
            return
        self._fixed_at, self._unfixed = stamp, 0.0
        if np.any(spread > np.square(VAGUEST)):
            within = math.sqrt(spread[:2].max())
            self._filter = None
            self.lost = f"{self.name} is lost, and known only to {within:.1f} m; {GIVE_POSE}"
            return
        self.lost = None
        if self._filter:
            moved, turned = self._filter.surprise(where, yaw, stamp)
            if abs(moved) <= LARGEST_CORRECTION[0] and abs(turned) <= LARGEST_CORRECTION[1]:
                self._filter.correct(where, yaw, spread, stamp)
                return
            size = f"{abs(moved):.2f} m and {abs(math.degrees(turned)):.0f}°"
            self.misread.add(f"{self.name} was localised {size} away; check its pose in RViz", now)
        self._filter = PoseFilter(where, yaw, spread)
        for step in self._steps:
            if step.stamp > stamp:
                self._filter.advance(step)
        self._ease(1.0)

    def describe(self) -> str:
        return "not localised" if self.lost else super().describe()

    def _jump(self, metres: float, radians: float) -> str:
        return f"the odometry of {self.name} jumped, as at a reboot; {GIVE_POSE}"

    def _advance(self, step: Step) -> None:
        self._steps.append(step)
        while self._steps[0].stamp < step.stamp - LATEST_FIX:
            self._steps.popleft()
        if self._filter:
            self._filter.advance(step)
            self._unfixed += abs(step.moved)
            if self._unfixed > LONGEST_UNFIXED:
                distance = f"{LONGEST_UNFIXED:g} m"
                self.lost = f"{self.name} has gone {distance} without a fix; see to its localiser"

    def _ease(self, share: float) -> None:
        """Move the odometry's frame so that the base goes this share of the way to its estimate."""
        if self._filter and self._odometry:
            _, where, facing = self._odometry
            turn = math.remainder(self._filter.yaw - cmath.phase(self.facing), math.tau)
            self.where += share * (self._filter.where - self.where)
            self.facing = cmath.rect(1, cmath.phase(self.facing) + share * turn)
            self.axis = self.facing / facing
            self.origin = self.where - self.axis * where
