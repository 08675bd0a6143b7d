"""The velocities that a base can be sent."""

import math
from typing import NamedTuple


class VelocityLimits(NamedTuple):
    max_speed: float
    max_turn_rate: float
    resolution: float  # that its firmware cuts commands down to, or 0

    def apply(self, speed: float, turn: float) -> tuple[float, float]:
        """Slowed along the same arc. What is not finite is a stop."""
        if not math.isfinite(speed + turn):
            return 0.0, 0.0
        excess = max(abs(speed) / self.max_speed, abs(turn) / self.max_turn_rate, 1.0)
        speed, turn = speed / excess, turn / excess
        return self._exact(speed, self.max_speed), self._exact(turn, self.max_turn_rate)

    def _exact(self, value: float, limit: float) -> float:
        """The nearest value that the firmware will not cut down."""
        if unit := self.resolution:
            value = round(value / unit) * unit * (1 + 1e-9)
        return min(max(value, -limit), limit)
