"""What a TurtleBot's lidar and its AMCL report of an emulated base."""

import cmath
import math
import random
from collections import deque

import numpy as np

RAYS, SCAN_PERIOD, NEAREST, FARTHEST = 360, 0.2, 0.12, 3.5  # an LDS-01's
LIDAR_AHEAD, BODY_RADIUS = -0.032, 0.07  # m


def scan(pose, discs):
    """The ranges to these discs, each a centre and a radius. No return reads 0."""
    where, yaw = pose
    rays = np.exp(1j * (yaw + math.tau * np.arange(RAYS) / RAYS))
    ranges = np.full(RAYS, np.inf)
    for centre, radius in discs:
        seen = (centre - where - cmath.rect(LIDAR_AHEAD, yaw)) / rays
        hit = (seen.real > 0) & (np.abs(seen.imag) < radius)
        depth = np.sqrt(radius**2 - seen.imag[hit] ** 2)
        ranges[hit] = np.minimum(ranges[hit], seen.real[hit] - depth)
    return np.where((ranges >= NEAREST) & (ranges < FARTHEST), ranges, 0.0)


class Amcl:
    """A fix at the start and then after each `MOTION`, as Nav2's: late, noisy, and with jumps."""

    MOTION = 0.25, 0.2  # m and rad
    NOISE, JUMP, JUMPS, LATENESS = 0.03, 0.1, 0.1, 0.3  # m and rad; m; a share of the fixes; s
    variance = 0.05**2

    def __init__(self, seed):
        self._chance, self._fixes = random.Random(seed), deque()
        self.restart()

    def restart(self):
        self._odometry = complex(math.inf), 0.0

    def due(self, chassis, now):
        """The fixes to publish now: the time that each is for, a position and a yaw."""
        (where, yaw), chance = chassis.odometry, self._chance
        moved, turned = abs(where - self._odometry[0]), abs(yaw - self._odometry[1])
        if moved > self.MOTION[0] or turned > self.MOTION[1]:
            self._odometry = chassis.odometry
            x, y, turn = (chance.gauss(0, self.NOISE) for _ in range(3))
            jump = cmath.rect(
                self.JUMP * (chance.random() < self.JUMPS), chance.uniform(0, math.tau)
            )
            self._fixes.append(
                (now, chassis.pose[0] + complex(x, y) + jump, chassis.pose[1] + turn)
            )
        while self._fixes and self._fixes[0][0] <= now - self.LATENESS:
            yield self._fixes.popleft()
