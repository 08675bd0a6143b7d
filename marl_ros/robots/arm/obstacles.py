"""Boxes, spheres and cylinders in an arm's way, and their distance from a segment."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from transforms3d.euler import euler2mat

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import kernel
from marl_ros.config import Settings
from marl_ros.errors import InputError
from marl_ros.robots.vectors import Vector, into, minus, norm, plus, times, vector

MOST_OBSTACLES = 32
SHAPES = ("box", "sphere", "cylinder")
ABSENT, BOX, SPHERE, CYLINDER = range(4)
OBSTACLE = record(shape=int, centre=(float, (3,)), axes=(float, (3, 3)), half_size=(float, (3,)))

GOLDEN = (math.sqrt(5) - 1) / 2
SECTIONS = 18  # of the search along a segment, which then errs by 0.02% of its length

Coordinate = Annotated[float, Field(ge=-1000, le=1000)]
Length = Annotated[float, Field(gt=0, le=1000)]


class Obstacle(Settings):
    """In the root link's frame. A round shape's diameter is its largest size across."""

    at: tuple[Coordinate, Coordinate, Coordinate]  # its centre
    size: tuple[Length, Length, Length]
    shape: Literal["box", "sphere", "cylinder"] = "box"  # a cylinder stands along its z
    rpy: tuple[Coordinate, Coordinate, Coordinate] = (0.0, 0.0, 0.0)


def write_obstacles(records: Records, obstacles: Sequence[Obstacle]) -> None:
    """Replace a chain's obstacles."""
    if len(obstacles) > MOST_OBSTACLES:
        raise InputError(f"there are {len(obstacles)} obstacles, and at most {MOST_OBSTACLES} fit")
    records[:] = 0
    for out, obstacle in zip(records, obstacles, strict=False):
        half = np.divide(obstacle.size, 2)
        across = {"box": 1, "cylinder": 2, "sphere": 3}[obstacle.shape]
        half[:across] = half[:across].max()
        out["shape"], out["centre"] = SHAPES.index(obstacle.shape) + 1, obstacle.at
        out["axes"], out["half_size"] = euler2mat(*obstacle.rpy).T, half


@kernel
def obstacle_distance(obstacle: Record, a: Vector, b: Vector, enough: float) -> float:
    """From the segment ab, negative inside; or infinity, if it is plainly more than `enough`.

    A convex shape's signed distance is convex along a line, so a golden-section search finds it.
    """
    start = into(obstacle.axes, minus(a, vector(obstacle.centre)))
    along = into(obstacle.axes, minus(b, a))
    low, high, probe = 0.0, 1.0, GOLDEN
    least = _signed_distance(obstacle, plus(start, times(along, probe)))
    if least - GOLDEN * norm(along) > enough:
        return math.inf
    for _ in range(SECTIONS):
        other = low + high - probe
        distance = _signed_distance(obstacle, plus(start, times(along, other)))
        if distance < least:
            probe, other, least = other, probe, distance
        low, high = (other, high) if other < probe else (low, other)
    return least


@kernel
def _signed_distance(obstacle: Record, point: Vector) -> float:
    half = obstacle.half_size
    if obstacle.shape == SPHERE:
        return norm(point) - half[0]
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    if obstacle.shape == CYLINDER:
        x, y = norm((point[0], point[1], 0.0)) - half[0], -math.inf
    return norm((max(x, 0.0), max(y, 0.0), max(z, 0.0))) + min(max(x, y, z), 0.0)
