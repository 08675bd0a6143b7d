"""An extended Kalman filter of a base's pose on the map: odometry, corrected by late fixes.

It also estimates how the odometry errs: its scale, and the curl that unequal wheels give it. So the
pose stays good between fixes, which AMCL sends only after some motion. No I/O and no clock.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats

LATEST_FIX = 3.0  # s: a fix that is older counts as this old
# Standard deviations, for x and y in m, yaw in rad, the scale, and the curl in rad/m.
BEST_FIX = np.array([0.03, 0.03, 0.03])
UNKNOWN_BIASES = np.array([0.02, 0.1])
DRIFT_IN_A_METRE = np.array([0.01, 0.01, 0.01, 0.002, 0.01])
DRIFT_IN_A_RADIAN = np.array([0.001, 0.001, 0.02, 0.0, 0.0])
OUTLYING = 2.0  # standard deviations, beyond which a fix counts for less (Huber's weights)


class Step(NamedTuple):
    """Between two readings of the odometry."""

    stamp: float
    moved: complex  # in the base's frame before it
    turned: float


class PoseFilter:
    def __init__(self, where: complex, yaw: float, variances: Floats) -> None:
        self._state = np.array([where.real, where.imag, yaw, 0.0, 0.0])  # before `_steps`
        self._covariance = np.diag([*np.maximum(variances, BEST_FIX**2), *UNKNOWN_BIASES**2])
        self._steps: deque[Step] = deque()
        self.where, self.yaw = where, yaw  # after them

    def advance(self, step: Step) -> None:
        self._steps.append(step)
        self._settle(step.stamp - LATEST_FIX)
        self.where, self.yaw = self._after(self.where, self.yaw, step)

    def surprise(self, where: complex, yaw: float, stamp: float) -> tuple[complex, float]:
        """By how much a fix differs from the estimate for its time."""
        self._settle(stamp)
        x, y, own_yaw = self._state[:3]
        return where - complex(x, y), math.remainder(yaw - own_yaw, math.tau)

    def correct(self, where: complex, yaw: float, variances: Floats, stamp: float) -> None:
        moved, turned = self.surprise(where, yaw, stamp)
        innovation, covariance = np.array([moved.real, moved.imag, turned]), self._covariance
        noise = np.maximum(variances, BEST_FIX**2)
        deviations = np.abs(innovation) / np.sqrt(covariance.diagonal()[:3] + noise)
        noise *= np.maximum(deviations / OUTLYING, 1)
        gain = covariance[:, :3] @ np.linalg.inv(covariance[:3, :3] + np.diag(noise))
        self._state += gain @ innovation
        self._covariance = covariance - gain @ covariance[:3]
        self.where, self.yaw = complex(*self._state[:2]), self._state[2]
        for step in self._steps:
            self.where, self.yaw = self._after(self.where, self.yaw, step)

    def _after(self, where: complex, yaw: float, step: Step) -> tuple[complex, float]:
        scale, curl = self._state[3:].tolist()
        moved = cmath.rect(1 + scale, yaw) * step.moved
        return where + moved, yaw + step.turned + curl * step.moved.real

    def _settle(self, stamp: float) -> None:
        """Carry the state and its covariance through the steps up to `stamp`."""
        while self._steps and self._steps[0].stamp <= stamp:
            step, before = self._steps.popleft(), complex(*self._state[:2])
            where, yaw = self._after(before, self._state[2], step)
            moved, jacobian = where - before, np.eye(5)
            jacobian[:2, 2:4] = (-moved.imag, moved.real), (moved.real, moved.imag)
            jacobian[2, 4] = step.moved.real
            drift = DRIFT_IN_A_METRE**2 * abs(moved) + DRIFT_IN_A_RADIAN**2 * abs(step.turned)
            self._covariance = jacobian @ self._covariance @ jacobian.T + np.diag(drift)
            self._state[:3] = where.real, where.imag, yaw
