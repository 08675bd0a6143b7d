"""Differential-drive bases, for any task: their limits, their state and the fast model.

A base's state is a row of `STATE_SIZE` floats in the map's frame, and its command a row of
`COMMAND_SIZE`: speed and turn rate. The heading is kept as the z and w of its quaternion, which is
how odometry carries it, so a state crosses a topic unchanged. Points and directions in the plane
are complex numbers: multiplying by a heading turns a vector from the base's frame into the map's.
"""

import math
from typing import NamedTuple

from pydantic import Field

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.config import Settings

STATE_SIZE, COMMAND_SIZE = 6, 2
X, Y, QZ, QW, SPEED, TURN = range(STATE_SIZE)


class Base(NamedTuple):
    """`BaseSettings` as compiled code takes them."""

    radius: float
    track: float
    max_speed: float
    max_turn_rate: float
    acceleration: float


class BaseSettings(Settings):
    """The defaults are a TurtleBot3 Burger's."""

    radius: float = Field(default=0.113, gt=0, le=2)  # m, around the middle of the axle
    track: float = Field(default=0.16, gt=0, le=2)  # m between the wheels
    max_speed: float = Field(default=0.22, gt=0, le=5)  # m/s, of the base and of either wheel
    max_turn_rate: float = Field(default=2.84, gt=0, le=30)  # rad/s
    acceleration: float = Field(default=2.0, gt=0, le=100)  # m/s², of either wheel

    def base(self) -> Base:
        return Base(*(getattr(self, name) for name in Base._fields))


def robot_names(count: int) -> list[str]:
    return [f"robot_{number}" for number in range(count)]


@kernel
def position(state: Floats) -> complex:
    return complex(state[X], state[Y])


@kernel
def heading(state: Floats) -> complex:
    """The unit vector along the base's x axis."""
    z, w = state[QZ], state[QW]
    scale = 1 / (w * w + z * z)
    return complex((w * w - z * z) * scale, 2 * w * z * scale)


@kernel
def yaw(state: Floats) -> float:
    facing = heading(state)
    return math.atan2(facing.imag, facing.real)


@kernel
def put(state: Floats, where: complex, angle: float) -> None:
    """Stand a base still at a pose."""
    state[X], state[Y] = where.real, where.imag
    state[QZ], state[QW] = math.sin(angle / 2), math.cos(angle / 2)
    state[SPEED] = state[TURN] = 0.0


@kernel
def within_limits(base: Base, speed: float, turn: float) -> tuple[float, float]:
    """The command, slowed along the same arc until the base can follow it."""
    fastest_wheel = abs(speed) + abs(turn) * base.track / 2
    if fastest_wheel <= base.max_speed and abs(turn) <= base.max_turn_rate:
        return speed, turn
    excess = max(fastest_wheel / base.max_speed, abs(turn) / base.max_turn_rate)
    return speed / excess, turn / excess


@kernel
def drive(
    base: Base, state: Floats, speed: float, turn: float, period: float, grip: tuple[float, float]
) -> None:
    """Follow a command for one period of the fast model.

    `grip` is the share of the left and the right wheel's travel that moves the base.
    """
    speed, turn = within_limits(base, speed, turn)
    half, gain = base.track / 2, base.acceleration * period
    left, mean_left = _ramp(
        state[SPEED] - state[TURN] * half, (speed - turn * half) * grip[0], gain
    )
    right, mean_right = _ramp(
        state[SPEED] + state[TURN] * half, (speed + turn * half) * grip[1], gain
    )
    half_turn = (mean_right - mean_left) / base.track * period / 2
    swing = _small_rotation(half_turn)
    chord = (mean_left + mean_right) / 2 * period * (1 - half_turn * half_turn / 6)
    moved = heading(state) * swing * chord
    turned = complex(state[QW], state[QZ]) * swing
    turned *= (3 - turned.real * turned.real - turned.imag * turned.imag) / 2  # keeps it a unit
    state[X] += moved.real
    state[Y] += moved.imag
    state[QZ], state[QW] = turned.imag, turned.real
    state[SPEED], state[TURN] = (left + right) / 2, (right - left) / base.track


@kernel
def _ramp(now: float, wanted: float, gain: float) -> tuple[float, float]:
    """A wheel's speed after a period in which it may change by `gain`, and its mean speed."""
    change = min(max(wanted - now, -gain), gain)
    return now + change, now + change * (1 - abs(change) / (2 * gain))


@kernel
def _small_rotation(angle: float) -> complex:
    """exp(i·angle), to 3 parts in 100,000 up to half a radian."""
    square = angle * angle
    cosine = 1 - square * (1 / 2 - square * (1 / 24))
    return complex(cosine, angle * (1 - square * (1 / 6 - square * (1 / 120))))
