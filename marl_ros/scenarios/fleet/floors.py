"""The map that a fleet has when it is given none: many floors, side by side."""

from functools import cache

import numpy as np

from marl_ros.arrays import Flags
from marl_ros.robots.maps import generated
from marl_ros.robots.maps.grid import OccupancyGrid

ACROSS = 12  # floors each way
SMALL, LARGE = (6, 10), (11, 30)  # the ranges of their sides, in cells
SMALL_SHARE = 0.35


@cache
def generated_floors(robots: int, cell: float) -> OccupancyGrid:
    """Rooms, mazes and clutter, to train on.

    The first floor is the one that is played outside training. It has rooms, and this team takes
    about a tenth of it. The origin is in its corner.
    """
    random, pitch = np.random.default_rng(0), LARGE[1] + 3
    first = generated.rooms(np.random.default_rng(0), max(round(np.sqrt(robots)), 3), 3)
    free = np.zeros((len(first) + 1 + ACROSS * pitch, ACROSS * pitch), bool)
    free[: len(first), : len(first)] = first
    for k in range(ACROSS**2):
        plan = _floor(random, random.uniform(*(SMALL if random.random() < SMALL_SHARE else LARGE)))
        row, column = len(first) + 1 + pitch * (k // ACROSS), pitch * (k % ACROSS)
        free[row : row + len(plan), column : column + len(plan)] = plan
    return OccupancyGrid.from_free(free, cell, "the generated map")


def _floor(random: np.random.Generator, side: float) -> Flags:
    kind = random.integers(6)
    if kind < 2:
        room = 3 if kind == 0 else int(random.integers(2, 5))
        across = max(round(side / (room + 1)), 2)
        return generated.rooms(random, across, room, random.uniform(0, 0.6))
    if kind < 4:
        return generated.clutter(random, round(side), random.uniform(0.05, 0.32))
    if kind == 4:
        return generated.maze(random, round(side / 3), 2, random.uniform(0, 0.4))
    return generated.maze(random, round(side / 2) + 1, 1, random.uniform(0, 0.6))
