"""Where a base is on the map, by readings held against the last and against its commands.

Points and headings are complex numbers, and a reading is a row of `robots.bases`.
"""

import cmath
import math
from collections.abc import Sequence

from marl_ros.robots.bases import Base
from marl_ros.ros.drivers.plausibility.doubt import Doubt
from marl_ros.ros.drivers.plausibility.freshness import Freshness
from marl_ros.ros.drivers.plausibility.response import Response

# Between two readings, in m and rad.
NOISE = 0.02, 0.1
UNASKED_SPEED = 0.1, 0.5  # a second, beyond what was commanded
LOOSE_SPEED = 3.0, 10.0  # a second: while disabled it may be carried, or driven by someone else
JITTER = 0.05  # s by which a stamp may be off
OVERSPEED = 1.5  # times a limit or a command

VELOCITY_SPAN = 0.05  # s between the poses that motion capture's velocity is taken from
FARTHEST = 10_000.0  # m from its start, that odometry is believed to have come
AT_ZERO = 0.005, 0.05  # m and rad within which odometry has just begun
AT_STARTS = "if it stands at its start, heading included, set hardware.at_starts: true"


class Locator:
    """Believes whatever is fresh. That suits a ball or a box, which obeys no command."""

    def __init__(self, name: str, timeout: float, start: Sequence[float] | None = None) -> None:
        """`start` is the x, y and yaw of its odometry's zero; without one, it is motion capture."""
        self.name, self.freshness = name, Freshness()
        self.misread, self.stalled = Doubt(), Doubt()  # in the second, its place is still known
        self.where, self.facing, self.speed, self.turn = 0j, 1 + 0j, 0.0, 0.0
        self.located_at = -math.inf  # when the last reading that was believed was taken
        self._timeout, self._is_odometry = timeout, start is not None
        x, y, yaw = start or (0, 0, 0)
        self.origin, self.axis = complex(x, y), cmath.rect(1, yaw)  # of its sensor's frame
        self.suspicion: str | None = None  # of its start, which only a person can settle
        self._last_pose = 0j, 0j
        self._before = -math.inf, self.where, self.facing

    @property
    def is_located(self) -> bool:
        return math.isfinite(self.located_at)

    @property
    def patience(self) -> float:
        return self.freshness.patience(self._timeout)

    def take(self, reading: Sequence[float], stamp: float, now: float, enabled: bool) -> bool:
        """Whether the reading is news, and believed."""
        x, y, qz, qw, speed, turn = reading
        pose = complex(x, y), complex(qw, qz) ** 2 / (qw * qw + qz * qz)
        is_hidden = not self._is_odometry and pose == self._last_pose  # a seen marker trembles
        if is_hidden or not self.freshness.accept(stamp, now):
            return False
        self._last_pose = pose
        if not self._believes(*pose, now, enabled):
            return False
        self.where, self.facing = self._on_map(*pose)
        self.located_at = self.freshness.sensed_at
        if self._is_odometry:
            self._take_velocity(speed, turn)
        elif (span := self.located_at - self._before[0]) >= VELOCITY_SPAN:
            _, where, facing = self._before
            ahead = ((self.where - where) / self.facing).real
            self._take_velocity(ahead / span, cmath.phase(self.facing / facing) / span)
            self._before = self.located_at, self.where, self.facing
        return True

    def state(self, now: float) -> tuple[float, ...]:
        """Its row, carried on to `now`, so that all are seen at one time. A silent base stops."""
        age = min(now - self.located_at, self.patience)
        swing = cmath.rect(1, self.turn * age / 2)
        where = self.where + self.facing * swing * self.speed * age
        half = cmath.sqrt(self.facing) * swing
        velocity = (self.speed, self.turn) if age < self.patience else (0.0, 0.0)
        return where.real, where.imag, half.imag, half.real, *velocity

    def describe(self) -> str:
        x, y = round(self.where.real, 2) + 0.0, round(self.where.imag, 2) + 0.0
        yaw = round(cmath.phase(self.facing), 2) + 0.0
        return f"at ({x:.2f}, {y:.2f}) on the map, heading {math.degrees(yaw):.0f}° (yaw {yaw:.2f})"

    def _on_map(self, where: complex, facing: complex) -> tuple[complex, complex]:
        return self.origin + self.axis * where, self.axis * facing

    def _believes(self, where: complex, facing: complex, now: float, enabled: bool) -> bool:
        return True

    def _take_velocity(self, speed: float, turn: float) -> None:
        self.speed, self.turn = speed, turn


class BaseMonitor(Locator):
    def __init__(
        self,
        name: str,
        timeout: float,
        start: Sequence[float] | None,
        base: Base,
        at_start: bool | None = None,
        may_be_blocked: bool = False,
    ) -> None:
        """`at_start` says whether it now stands at `start`, whatever its odometry reads."""
        super().__init__(name, timeout, start)
        self._base, self._at_start, self._may_be_blocked = base, at_start, may_be_blocked
        self.response = Response(timeout)
        self._is_lost = False  # since a jump: it is believed again only where it was left

    def _believes(self, where: complex, facing: complex, now: float, enabled: bool) -> bool:
        if not self.is_located:
            return not self._is_odometry or self._starts_well(where, facing, now)
        there, heading = self._on_map(where, facing)
        moved, turned = (there - self.where) / self.facing, cmath.phase(heading / self.facing)
        unseen = self.freshness.sensed_at - self.located_at
        is_continuous = not self._is_lost and unseen <= self.patience
        reach = self._reach(enabled) if is_continuous else self._blind_reach()
        if self._is_odometry and not is_continuous and _is_at_zero(where, facing):
            reach = AT_ZERO[0] + NOISE[0], AT_ZERO[1] + NOISE[1]  # or else it has rebooted
        if abs(moved) > reach[0] or abs(turned) > reach[1]:
            self.misread.add(self._jump(abs(moved), abs(turned)), now)
            self._is_lost |= enabled or self._is_odometry
            self.response.forget()
            return not self._is_lost
        self._is_lost = False
        if enabled and is_continuous and not self._may_be_blocked:
            self._check_response(moved, turned, now)
        else:
            self.response.forget()
        return True

    def _starts_well(self, where: complex, facing: complex, now: float) -> bool:
        yaw, odometry = cmath.phase(facing), f"the odometry of {self.name}"
        if self._at_start:
            self.axis /= facing
            self.origin -= self.axis * where
        elif abs(where) > FARTHEST:
            self.misread.add(f"{odometry} begins {abs(where):.3g} m away; {AT_STARTS}", now)
        elif self._at_start is None and abs(where) < AT_ZERO[0] and abs(yaw) > AT_ZERO[1]:
            seen = f"{odometry} is at its zero, but with a heading of {math.degrees(yaw):.0f}°"
            self.suspicion = f"{seen}; {AT_STARTS}, or false if it has turned there"
        return not self.misread.cause(now)

    def _reach(self, enabled: bool) -> tuple[float, float]:
        """How far it can have driven and turned since the reading before this one."""
        seconds, speeds = self.freshness.interval + JITTER, LOOSE_SPEED
        if enabled and not self._may_be_blocked:
            speed, turn = self.response.fastest_since(self.located_at)
            speeds = UNASKED_SPEED[0] + OVERSPEED * speed, UNASKED_SPEED[1] + OVERSPEED * turn
        return NOISE[0] + speeds[0] * seconds, NOISE[1] + speeds[1] * seconds

    def _blind_reach(self) -> tuple[float, float]:
        """The same over a gap in the readings, in which only its commands can have moved it."""
        speed, turn = self.response.fastest_since(self.located_at)
        seconds = self.response.seconds_driven_since(self.located_at)
        return 2 * NOISE[0] + speed * seconds, 2 * NOISE[1] + turn * seconds

    def _jump(self, metres: float, radians: float) -> str:
        size = f"{metres:.2f} m and {math.degrees(radians):.0f}°"
        if self._is_odometry:
            remedy = "if it has rebooted, mend its hardware.starts and run again"
            return f"the odometry of {self.name} jumped by {size}; {remedy}"
        return f"the pose of {self.name} jumped by {size}; see that the right body is tracked"

    def _check_response(self, moved: complex, turned: float, now: float) -> None:
        along_arc = moved * cmath.rect(1, -turned / 2)
        self.response.add(along_arc, turned, self.located_at, self.freshness.sensed_at)
        if self.response.is_contrary:
            remedy = "check its heading, and that nothing else moves it"
            self.misread.add(f"{self.name} does not move as it is commanded; {remedy}", now)
        elif self.response.is_short:
            self.stalled.add(f"{self.name} has stalled: it is held, or ignores its commands", now)

    def _take_velocity(self, speed: float, turn: float) -> None:
        """An impossible one is dropped: a TurtleBot3 reports ±125 rad/s as its yaw crosses ±π."""
        if abs(speed) <= OVERSPEED * self._base.max_speed:
            self.speed = speed
        if abs(turn) <= OVERSPEED * self._base.max_turn_rate:
            self.turn = turn


def _is_at_zero(where: complex, facing: complex) -> bool:
    return abs(where) < AT_ZERO[0] and abs(cmath.phase(facing)) < AT_ZERO[1]
