"""What both hunts share. `sensed` has a row for each hunter and then for each prey."""

import numpy as np

from marl_ros.arrays import Floats, Records, record
from marl_ros.compiling import kernel
from marl_ros.coordination.agent import FIRST, MIDDLE, TERMINAL, TRUNCATED
from marl_ros.learning.randomness import Stream, below

X, Y, EVENT = range(3)  # the columns of `sensed`; an event is what befell a hunter in this step
NOTHING, COLLIDED, ALONE = range(3)
OUTCOME = record(caught=float, steps=float, mishaps=float)


@kernel
def together(cells: Floats, one: int, other: int) -> bool:
    return bool(cells[one, X] == cells[other, X] and cells[one, Y] == cells[other, Y])


@kernel
def crowded(cells: Floats, piece: int, among: int) -> bool:
    """Whether another of the first `among` pieces is in the same cell."""
    found = False
    for other in range(among):
        found |= other != piece and together(cells, piece, other)
    return found


@kernel
def scatter(cells: Floats, piece: int, among: int, size: int, stream: Stream) -> None:
    """Put a piece in a random cell that none of the first `among` is in."""
    while True:
        cells[piece, X], cells[piece, Y] = below(stream, size), below(stream, size)
        if not crowded(cells, piece, among):
            return


@kernel
def deal(cells: Floats, outcome: Records, size: int, stream: Stream) -> None:
    """Begin an episode."""
    for piece in range(len(cells)):
        scatter(cells, piece, piece, size, stream)
        cells[piece, EVENT] = NOTHING
    outcome[0].steps, outcome[0].mishaps = -1, 0


@kernel
def count_step(outcome: Records, caught: bool, max_steps: int) -> int:
    """Returns the episode's phase."""
    outcome[0].steps += 1
    outcome[0].caught = caught
    if caught:
        return TERMINAL
    if outcome[0].steps >= max_steps:
        return TRUNCATED
    return FIRST if outcome[0].steps == 0 else MIDDLE


@kernel
def one_cell_each(decisions: Records, command: Floats) -> None:
    """The safety filter: a hunter moves along one axis, by one cell at most."""
    for hunter in range(len(decisions)):
        x, y = decisions[hunter].control[X], decisions[hunter].control[Y]
        command[hunter, X] = np.sign(x) if abs(x) >= 0.5 and abs(x) >= abs(y) else 0.0
        command[hunter, Y] = np.sign(y) if abs(y) >= 0.5 and abs(y) > abs(x) else 0.0
