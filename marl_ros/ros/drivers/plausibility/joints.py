"""One joint's readings, held against its limits, its last reading and its setpoints."""

import math
from collections import deque
from typing import Any

from marl_ros.ros.drivers.plausibility.doubt import Doubt
from marl_ros.ros.drivers.plausibility.freshness import Freshness

# In radians. A prismatic joint takes each radian as METRES.
METRES = 0.25
PAST_LIMIT = 0.2  # arms are parked against their stops, which lie beyond the URDF's limits
BACKLASH = 0.015
HELD_SPEED, LOOSE_SPEED = 4.0, 20.0  # a second: with its servo on, and in someone's hands
UNASKED_SPEED = 0.5  # a second, away from where it is being sent

CATCHING_UP = 4.0  # times its top speed, at which a joint may close on a setpoint that came late
ASTRAY = 0.85  # steps from every recent setpoint: more than a joint may sag
LAG = 0.6  # s within which a joint follows a setpoint


class JointMonitor:
    def __init__(self, name: str, limits: Any, period: float) -> None:
        """`limits` is a record of `chain.JOINT`."""
        self.name, self.position = name, math.nan  # the last reading that was believed
        self.freshness = Freshness()
        self.misread, self.astray = Doubt(), Doubt()  # in the second, the reading may be right
        self._unit, self._scale = ("m", METRES) if limits["slides"] else ("rad", 1.0)
        self._step, self._is_continuous = float(limits["step"]), bool(limits["endless"])
        self._lower, self._upper = float(limits["lower"]), float(limits["upper"])
        self._speed = max(HELD_SPEED * self._scale, CATCHING_UP * self._step / period)
        self._setpoints: deque[tuple[float, float]] = deque()  # with the time that each is due
        self._sag, self._is_driven = 0.0, False
        self._held_at: float | None = None  # since a jump with the servo on: where it must be

    def drive(self, start: float, end: float, sag: float, now: float, seconds: float) -> None:
        """The joint has been sent along a ramp, and is expected up to `sag` below it."""
        while self._setpoints and self._setpoints[0][0] < now - LAG:
            self._setpoints.popleft()
        self._setpoints.extend(((now, start), (now + seconds, end)))
        self._sag, self._is_driven = sag, True

    def release(self) -> None:
        """It is no longer being sent anywhere, so it may be pushed."""
        self._is_driven = False

    def take(self, position: float, stamp: float, now: float, enabled: bool) -> bool:
        """Whether the reading is news, and believed."""
        if not self.freshness.accept(stamp, now):
            return False
        if self._is_continuous and not math.isnan(self.position):
            position = self.position + math.remainder(position - self.position, math.tau)
        while len(self._setpoints) > 1 and self._setpoints[0][0] < self.freshness.sensed_at - LAG:
            self._setpoints.popleft()
        if cause := self._outside_limits(position) or self._away_from_hold(position):
            self.misread.add(cause, now)
            return False
        if abs(jump := position - self.position) > self._reach(jump, enabled):
            took = 1000 * self.freshness.interval
            self.misread.add(f"{self.name} jumped {self._amount(jump)} in {took:.0f} ms", now)
            if enabled:
                driven_to = self._setpoints[-1][1] - self._sag if self._is_driven else None
                self._held_at = self.position if driven_to is None else driven_to
                return False
        self.position = position
        if self._is_driven:
            self._check_following(now)
        return True

    def _outside_limits(self, position: float) -> str | None:
        slack = PAST_LIMIT * self._scale
        if self._is_continuous or self._lower - slack <= position <= self._upper + slack:
            return None
        limits = f"{self._lower:.3g} to {self._upper:.3g}"
        return f"{self.name} reads {position:.3g} {self._unit}, outside its limits of {limits}"

    def _away_from_hold(self, position: float) -> str | None:
        if self._held_at is None:
            return None
        if abs(position - self._held_at) > ASTRAY * self._step:
            away = self._amount(position - self._held_at)
            return f"{self.name} reads {away} from where it is held; if it is there, run again"
        self.position, self._held_at = position, None
        return None

    def _reach(self, direction: float, enabled: bool) -> float:
        """How far it can have moved that way since the last reading."""
        interval, slack = self.freshness.interval, BACKLASH * self._scale
        speed = self._speed if enabled else max(self._speed, LOOSE_SPEED * self._scale)
        if not self._is_driven:
            return slack + speed * interval
        end = (max if direction > 0 else min)(setpoint for _, setpoint in self._setpoints)
        sign = math.copysign(1, direction)
        to_go = max(sign * (end - self.position) + max(-sign * self._sag, 0.0), 0.0)
        return slack + min(speed * interval, to_go + UNASKED_SPEED * self._scale * interval)

    def _check_following(self, now: float) -> None:
        setpoints = [setpoint for _, setpoint in self._setpoints]
        off = max(min(setpoints) - self.position, self.position - max(setpoints))
        if off > ASTRAY * self._step:
            self.astray.add(
                f"{self.name} does not follow its commands, by {self._amount(off)}: it is jammed, "
                "its sensor drifts, or its controller ignores them",
                now,
            )

    def _amount(self, distance: float) -> str:
        return f"{abs(distance):.2f} {self._unit}"
