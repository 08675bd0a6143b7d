"""Where a shape has room: at a pose, along a path, or facing some way at a point."""

import cmath
import math

from marl_ros.arrays import Records
from marl_ros.compiling import kernel
from marl_ros.robots.plane import angle, unit
from marl_ros.robots.planner import Planner, is_open, space_at

FACINGS = 36  # that are tried, evenly spaced from the map's x axis
TANGENT = 3  # points of a path on either side, which give its direction


@kernel
def fits(planner: Planner, places: Records, origin: complex, axis: complex, spare: float) -> bool:
    """Whether each place has a path's clearance and `spare`, and no wall before its parent."""
    for k in range(len(places)):
        if space_at(planner, origin + axis * places[k].offset) < planner.least + spare:
            return False
    for k in range(1, len(places)):
        own, parent = places[k].offset, places[places[k].parent].offset
        if not is_open(planner, origin + axis * own, origin + axis * parent, planner.least / 2):
            return False
    return True


@kernel
def fits_along(
    planner: Planner, places: Records, path: Records, first: int, distance: float, spare: float
) -> bool:
    """Whether the shape fits, facing along the path, for this distance from its point `first`."""
    for k in range(first, len(path)):
        if path[first].left - path[k].left > distance:
            break
        if not fits(planner, places, path[k].at, direction_at(path, k), spare):
            return False
    return True


@kernel
def direction_at(path: Records, k: int) -> complex:
    return unit(path[min(k + TANGENT, len(path) - 1)].at - path[max(k - TANGENT, 0)].at)


@kernel
def facing_number(k: int) -> complex:
    return cmath.rect(1.0, k * math.tau / FACINGS)


@kernel
def best_facing(
    planner: Planner, places: Records, origin: complex, wanted: complex, spare: float
) -> complex:
    """The way nearest to `wanted` in which the shape fits at `origin`, or 0 if there is none."""
    nearest = round(angle(wanted) * FACINGS / math.tau)
    for k in range(-1, FACINGS):
        axis = wanted if k < 0 else facing_number(nearest + (k + 1) // 2 * (1 - 2 * (k % 2)))
        if fits(planner, places, origin, axis, spare):
            return axis
    return 0j
