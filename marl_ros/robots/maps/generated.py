"""Random floor plans, to train and test on. Each gives the free cells of a grid."""

import numpy as np

from marl_ros.arrays import Flags
from marl_ros.robots.maps.grid import OccupancyGrid

OFFICE_RESOLUTION = 0.1  # m, which is also the thickness of its walls


def rooms(random: np.random.Generator, across: int, side: int, loops: float = 0.4) -> Flags:
    """A square of `across` × `across` rooms of `side` × `side` cells, with doors of one cell."""
    return _joined_rooms(random, across, side, 1, loops)


def maze(random: np.random.Generator, across: int, lanes: int, loops: float = 0.1) -> Flags:
    """Passages that are `lanes` cells wide."""
    return _joined_rooms(random, across, lanes, lanes, loops)


def clutter(random: np.random.Generator, side: int, share: float) -> Flags:
    """An open floor with this share of its cells blocked, which leaves nooks and dead ends."""
    from scipy.ndimage import label

    regions = label(random.random((side, side)) >= share)[0]
    return np.asarray(regions == np.bincount(regions[regions > 0]).argmax())


def office(
    random: np.random.Generator, across: int = 3, room: float = 4.0, door: float = 0.8
) -> OccupancyGrid:
    """`across` × `across` rooms with thin walls. The rooms' sides and the doors are in metres."""
    side, opening = round(room / OFFICE_RESOLUTION), round(door / OFFICE_RESOLUTION)
    free = np.pad(_joined_rooms(random, across, side, opening, 0.4), 1)
    return OccupancyGrid.from_free(free, OFFICE_RESOLUTION, "the office")


def _joined_rooms(
    random: np.random.Generator, across: int, side: int, door: int, loops: float
) -> Flags:
    """The doors are those of a random spanning tree, and each other with probability `loops`."""
    from scipy.cluster.hierarchy import DisjointSet

    pitch = side + 1
    inside = np.arange(across * pitch - 1) % pitch < side
    free = np.outer(inside, inside)
    places = [(row, column) for row in range(across) for column in range(across)]
    walls = [(r, c, up) for r, c in places for up in (0, 1) if (r if up else c) < across - 1]
    joined = DisjointSet(places)
    for row, column, up in random.permutation(walls).tolist():
        if joined.merge((row, column), (row + up, column + 1 - up)) or random.random() < loops:
            plan, across_wall, along_wall = (free, row, column) if up else (free.T, column, row)
            first = along_wall * pitch + random.integers(side - door + 1)
            plan[across_wall * pitch + side, first : first + door] = True
    return free
