"""Shapes as places, and the tree of who follows whom.

A place is an offset from the leader's, which is place 0: x is forward and y to the left.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from marl_ros.arrays import Records, record
from marl_ros.coordination.agent import NOBODY

MOST_CHILDREN = 4
PLACE = record(offset=complex, parent=int, next=int)  # `next` lists places, parents first

Edges = Sequence[tuple[int, int]]


def _either_side(k: int) -> int:
    """0, 1, -1, 2, -2, …"""
    return (k + 1) // 2 * (1 if k % 2 else -1)


def _circle(k: int, count: int) -> complex:
    radius = 0.5 / math.sin(math.pi / max(count, 2))
    return radius * (cmath.exp(2j * math.pi * _either_side(k) / count) - 1)


def _grid(k: int, count: int) -> complex:
    row, column = divmod(k, math.ceil(math.sqrt(count)))
    return complex(-row, _either_side(column))


# Place k of `count`, when neighbours are one unit apart.
SHAPES: dict[str, Callable[[int, int], complex]] = {
    "line": lambda k, count: 1j * _either_side(k),
    "column": lambda k, count: complex(-k),
    "wedge": lambda k, count: complex(-abs(_either_side(k)), _either_side(k)) / math.sqrt(2),
    "circle": _circle,
    "grid": _grid,
}


def places(offsets: Sequence[complex], edges: Edges | None = None) -> Records:
    """The places at these offsets. Without `edges`, each follows the nearest one before it."""
    laid = np.zeros(len(offsets), PLACE)
    laid["offset"] = np.subtract(offsets, offsets[0])
    parents = _nearest_parents(laid) if edges is None else _given_parents(len(laid), edges)
    order = [0]
    for parent in order:
        order += [child for child, its in enumerate(parents) if its == parent]
    if lost := sorted(set(range(len(laid))).difference(order)):
        raise ValueError(
            f"the robot at place {lost[0]} is unreachable: no edges lead there from the leader, 0"
        )
    laid["parent"], laid["next"] = parents, order
    return laid


def check_apart(offsets: Sequence[complex], least: float) -> None:
    for (i, one), (j, other) in combinations(enumerate(offsets), 2):
        if abs(one - other) < least:
            raise ValueError(
                f"places {i} and {j} overlap: they are {abs(one - other):.3g} m apart, "
                f"and these robots need {least:.3g} m"
            )


def _nearest_parents(laid: Records) -> list[int]:
    offsets, parents, children = laid["offset"], [NOBODY], np.zeros(len(laid))
    for k in range(1, len(laid)):
        distances = np.abs(offsets[:k] - offsets[k]).round(6)
        parents.append(int(np.where(children[:k] < MOST_CHILDREN, distances, np.inf).argmin()))
        children[parents[-1]] += 1
    return parents


def _given_parents(count: int, edges: Edges) -> list[int]:
    parents = [NOBODY] * count
    for parent, child in edges:
        if not (0 <= parent < count and 0 <= child < count):
            raise ValueError(f"[{parent}, {child}]: the places are numbered 0 to {count - 1}")
        if child == 0:
            raise ValueError(f"[{parent}, 0]: place 0 is the leader's, and follows nobody")
        if parents[child] != NOBODY:
            raise ValueError(f"place {child} follows both {parents[child]} and {parent}; keep one")
        parents[child] = parent
        if parents.count(parent) > MOST_CHILDREN:
            raise ValueError(f"place {parent} has more than {MOST_CHILDREN} followers")
    return parents
