"""What is near each robot, and the collision filter.

Robots and obstacles are discs. A robot's disc is centred on its axle, so turning is always safe,
and the filter only ever takes speed away.
"""

import math
from typing import NamedTuple

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import kernel
from marl_ros.robots.plane import length, seen_along, square, unit

THING = record(at=complex, radius=float, listed=int)  # the robots, as measured, then the obstacles
RELIST_EVERY = 5  # steps
BERTH = 0.03  # m beyond the filter's margin, at which a robot aims to pass


class Surroundings(NamedTuple):
    things: Records
    nearby: Ints  # for each robot, the things that may come into sight before the next listing
    sight: float  # the widest gap across which a robot senses anything
    slack: float  # by how much a gap can close between listings
    stopping_time: float  # from a reading until a robot that it stops is still


@kernel
def list_nearby(near: Surroundings) -> None:
    things = near.things
    for robot in range(len(near.nearby)):
        things[robot].listed = 0
    for robot in range(len(near.nearby)):
        own = things[robot]
        for k in range(robot + 1, len(things)):
            other = things[k]
            limit = own.radius + other.radius + near.sight + near.slack
            if square(other.at - own.at) < limit * limit:
                near.nearby[robot, own.listed] = k
                own.listed += 1
                if k < len(near.nearby):
                    near.nearby[k, other.listed] = robot
                    other.listed += 1


@kernel
def look_around(
    near: Surroundings, robot: int, axis: complex, margin: float, discs: Floats
) -> None:
    """Write the nearest things, nearest first, as discs to keep out of, in the frame of `axis`."""
    own = near.things[robot]
    for row in range(len(discs)):
        discs[row, 0] = discs[row, 1] = discs[row, 2] = 0.0
    for k in range(own.listed):
        other = near.things[near.nearby[robot, k]]
        touching = own.radius + other.radius
        if square(other.at - own.at) < (touching + near.sight) ** 2:
            add_disc(discs, seen_along(other.at - own.at, axis), touching + margin + BERTH)


@kernel
def add_disc(discs: Floats, centre: complex, radius: float) -> None:
    """Insert a disc by its distance from the origin. A full list loses its farthest."""
    row = len(discs)
    while row > 0 and (discs[row - 1, 2] == 0 or _gap(discs, row - 1) > length(centre) - radius):
        if row < len(discs):
            for column in range(3):
                discs[row, column] = discs[row - 1, column]
        row -= 1
    if row < len(discs):
        discs[row, 0], discs[row, 1], discs[row, 2] = centre.real, centre.imag, radius


@kernel
def safe_speed(
    near: Surroundings, robot: int, heading: complex, speed: float, turn: float, margin: float
) -> float:
    """As much of `speed` as lets the robot stop within half of every gap, less `margin`.

    The other half is the other robot's. Every heading that the turn passes through counts.
    """
    own, allowed = near.things[robot], abs(speed)
    travel, swing = heading * math.copysign(1.0, speed), turn * near.stopping_time
    for k in range(own.listed):
        other = near.things[near.nearby[robot, k]]
        closest = own.radius + other.radius + margin
        if square(other.at - own.at) < (closest + 2 * allowed * near.stopping_time) ** 2:
            towards = seen_along(unit(other.at - own.at), travel)
            closing = min(towards.real + max(swing * towards.imag, 0.0), 1.0)
            if closing > 0:
                clearance = max(length(other.at - own.at) - closest, 0.0)
                allowed = min(allowed, clearance / (2 * near.stopping_time * closing))
    return math.copysign(allowed, speed)


@kernel
def is_clear(near: Surroundings, point: complex, clearance: float, first: int, last: int) -> bool:
    """Whether `point` is at least `clearance` from the edges of things `first` to `last`."""
    for k in range(first, last):
        if length(near.things[k].at - point) < near.things[k].radius + clearance:
            return False
    return True


@kernel
def _gap(discs: Floats, row: int) -> float:
    return length(complex(discs[row, 0], discs[row, 1])) - discs[row, 2]
