"""Whether a base's motion answers its commands, allowing for delay and slip.

Commanded and measured motion are each summed with weights that fade over MEMORY seconds. A delay
d parts the two sums by about d times the rate at which the commanded one changes, and slip by a
share of the motion itself. Any more than that is not the base obeying.
"""

import math
from collections import deque
from typing import NamedTuple

MEMORY = 1.0  # s
LAG = 0.5  # s: the network's delay, and the time to accelerate
SLIP = 0.4
SLACK = 0.03, 0.3  # m and rad
SIDESLIP = 0.02, 0.15  # m sideways, and more for each metre ahead
OFF_AXLE = 0.03  # m between a tracked body's origin and the axle


class Command(NamedTuple):
    at: float
    speed: float
    turn: float


class _Axis:
    def __init__(self, slack: float) -> None:
        self.commanded = self.measured = self.effort = self._rate = 0.0
        self._slack = slack

    def add(self, velocity: float, motion: float, seconds: float, kept: float) -> None:
        self.commanded = kept * self.commanded + velocity * seconds
        self.measured = kept * self.measured + motion
        self.effort = kept * self.effort + abs(velocity) * seconds
        self._rate = max(kept * self._rate, abs(velocity - self.commanded / MEMORY))

    @property
    def disagrees(self) -> bool:
        allowed = self._slack + SLIP * self.effort + LAG * self._rate
        return abs(self.measured - self.commanded) > allowed

    @property
    def falls_short(self) -> bool:
        """Whether the motion lies between none and what was commanded."""
        low, high = sorted((0.0, self.commanded))
        return low - self._slack <= self.measured <= high + self._slack


class Response:
    def __init__(self, timeout: float) -> None:
        """A command that is not renewed ends after `timeout`."""
        self._timeout, self._driven_until = timeout, -math.inf
        self._commands = deque([Command(-math.inf, 0.0, 0.0)], maxlen=200)
        self.forget()

    def forget(self) -> None:
        self._ahead, self._about, self._aside = _Axis(SLACK[0]), _Axis(SLACK[1]), 0.0

    def command(self, speed: float, turn: float, now: float) -> None:
        last = self._commands[-1]
        if speed or turn or last.speed or last.turn:
            self._commands.append(Command(now, speed, turn))
            self._driven_until = now

    def fastest_since(self, time: float) -> tuple[float, float]:
        """The greatest speed and turn rate that it can have been following since then."""
        speed = turn = 0.0
        for command in reversed(self._commands):
            speed, turn = max(speed, abs(command.speed)), max(turn, abs(command.turn))
            if command.at < time - LAG - self._timeout:
                break
        return speed, turn

    def seconds_driven_since(self, time: float) -> float:
        return max(self._driven_until + LAG + self._timeout - time, 0.0)

    def add(self, moved: complex, turned: float, since: float, until: float) -> None:
        """Motion between two readings, in the base's own frame."""
        seconds = max(until - since, 0.0)
        kept = math.exp(-seconds / MEMORY)
        last = next((c for c in reversed(self._commands) if c.at <= until), self._commands[0])
        speed, turn = last[1:] if until - last.at < self._timeout else (0.0, 0.0)
        self._ahead.add(speed, moved.real, seconds, kept)
        self._about.add(turn, turned, seconds, kept)
        self._aside = kept * self._aside + moved.imag

    @property
    def is_short(self) -> bool:
        return self._ahead.disagrees or self._about.disagrees

    @property
    def is_contrary(self) -> bool:
        sideways = SIDESLIP[0] + SIDESLIP[1] * self._ahead.effort + OFF_AXLE * self._about.effort
        wrong = (axis.disagrees and not axis.falls_short for axis in (self._ahead, self._about))
        return abs(self._aside) > sideways or any(wrong)
