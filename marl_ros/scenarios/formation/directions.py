"""Directions in the plane, and the way past round things."""

import math

from marl_ros.arrays import Floats
from marl_ros.compiling import kernel
from marl_ros.robots.plane import length, seen_along, unit

OUTWARDS = 8.0  # the slope of the way out of a disc, for each radius that one is inside it


@kernel
def quarter_turns(vector: complex) -> float:
    """A cheap stand-in for `angle`, from -2 to 2: exact at multiples of 45°, and within 4.1°."""
    share = vector.real / (abs(vector.real) + abs(vector.imag) + 1e-12)
    return 1 - share if vector.imag >= 0 else share - 1


@kernel
def detour(target: complex, discs: Floats, momentum: complex) -> complex:
    """`target`, turned about the origin by as little as takes the way there past all the discs.

    A disc is a row of x, y and radius; the first radius of 0 ends the list. One that holds the
    target counts only as far out as the target, which can then be approached. The side that
    `momentum` points to is preferred, so that a choice of side is kept.
    """
    if len(discs) == 0 or discs[0, 2] == 0:
        return target
    distance, straight = length(target), unit(target)
    best, least_turn = straight, math.inf
    for side in (-1.0, 1.0):
        way, turn = straight, 0.0
        for _ in range(len(discs)):
            tangent = _first_tangent(way, distance, target, discs, side)
            if tangent == way:
                break
            turn += length(tangent - way)
            way = tangent
        if turn == 0:
            return target
        turn -= seen_along(momentum, way).real
        if turn < least_turn:
            best, least_turn = way, turn
    return best * distance


@kernel
def _first_tangent(
    way: complex, distance: float, target: complex, discs: Floats, side: float
) -> complex:
    """The direction that grazes the first disc in the `way` on this side, or else `way` itself."""
    for k in range(len(discs)):
        if discs[k, 2] == 0:
            break
        centre = complex(discs[k, 0], discs[k, 1])
        radius, ahead = min(discs[k, 2], length(target - centre)), seen_along(centre, way)
        if ahead.real > 1e-6 and length(ahead - min(ahead.real, distance)) < radius - 1e-6:
            sine = radius / length(centre)
            if sine > 1:  # from inside the disc, round it and outwards
                return unit(centre * complex(-min(OUTWARDS * (sine - 1), 1.0), side))
            return unit(centre) * complex(math.sqrt(1 - sine * sine), side * sine)
    return way
