"""Three-vectors as tuples, which compiled code keeps in registers."""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel

Vector = tuple[float, float, float]


@kernel
def vector(array: Floats) -> Vector:
    return array[0], array[1], array[2]


@kernel
def store(array: Floats, v: Vector) -> None:
    array[0], array[1], array[2] = v


@kernel
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def out_of(axes: Floats, v: Vector) -> Vector:
    """A vector given in a frame, in the coordinates that the frame's `axes` (rows) are given in."""
    x, y, z = vector(axes[0]), vector(axes[1]), vector(axes[2])
    return plus(plus(times(x, v[0]), times(y, v[1])), times(z, v[2]))


@kernel
def into(axes: Floats, v: Vector) -> Vector:
    """The inverse of `out_of`."""
    return dot(vector(axes[0]), v), dot(vector(axes[1]), v), dot(vector(axes[2]), v)
