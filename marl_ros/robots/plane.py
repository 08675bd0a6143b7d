"""Vectors in the plane, as complex numbers."""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel


@kernel
def point(xy: Floats) -> complex:
    return complex(xy[0], xy[1])


@kernel
def write(xy: Floats, where: complex) -> None:
    xy[0], xy[1] = where.real, where.imag


@kernel
def square(v: complex) -> float:
    return v.real * v.real + v.imag * v.imag


@kernel
def length(v: complex) -> float:
    return math.sqrt(square(v))


@kernel
def scaled(v: complex, factor: float) -> complex:
    """`v * factor`, which would take a whole complex multiplication."""
    return complex(v.real * factor, v.imag * factor)


@kernel
def unit(v: complex) -> complex:
    return scaled(v, 1 / (length(v) + 1e-12))


@kernel
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel
def seen_along(v: complex, axis: complex) -> complex:
    """`v` in the frame whose x is the unit vector `axis`: how far ahead, and how far left."""
    return v * axis.conjugate()


@kernel
def angle(v: complex) -> float:
    return math.atan2(v.imag, v.real)


@kernel
def rough_angle(x: float, y: float) -> float:
    """For features: atan2(y, x) to within 0.004 rad, at a fraction of its cost."""
    slope = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + 1e-30)
    angle = slope * (math.pi / 4 + 0.273 * (1 - slope))
    angle = math.pi / 4 + math.copysign(math.pi / 4 - angle, abs(y) - abs(x))
    return math.copysign(math.pi / 2 - math.copysign(math.pi / 2 - angle, x), y)
