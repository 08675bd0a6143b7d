"""What is done to a whole row of action values, in every step of every learner.

The Python of each function says what it does, and is what is compiled for most arrays. A short row
in a record is worked on as one machine vector, with the same result; see `compiling.vectors`.
"""

from collections.abc import Callable
from typing import Any

from marl_ros.arrays import Floats
from marl_ros.compiling import Function, kernel_or


def _as_vectors(operation: str) -> Callable[[Function], Function]:
    def variant(*kinds: Any) -> Any:
        from marl_ros.compiling.vectors import on_vectors  # imports Numba

        return on_vectors(operation, kinds)

    return kernel_or(variant)


@_as_vectors("sum")
def add_row(total: Floats, row: Floats) -> None:
    for action in range(len(total)):
        total[action] += row[action]


@_as_vectors("highest")
def highest(values: Floats) -> float:
    best = values[0]
    for action in range(1, len(values)):
        best = max(best, values[action])
    return best


@_as_vectors("lowest")
def lowest(values: Floats) -> float:
    worst = values[0]
    for action in range(1, len(values)):
        worst = min(worst, values[action])
    return worst


@_as_vectors("first_best")
def greedy(values: Floats) -> int:
    """The first action of highest value. Tasks list "stay" first, so a blank table is still."""
    best, action = highest(values), 0
    while action < len(values) - 1 and values[action] != best:
        action += 1
    return action


@_as_vectors("count_best")
def count_best(values: Floats) -> int:
    """How many actions share the highest value."""
    best, count = highest(values), 0
    for action in range(len(values)):
        count += values[action] == best
    return count
