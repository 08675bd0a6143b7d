"""A map's free floor as a square lattice of nodes, joined by lanes that a robot can drive.

The lattice is turned to lie along the walls. A node may shift from its lattice point by a sixth of
the spacing each way, which it does to line its lanes up with a door, or to keep off a wall.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marl_ros.arrays import Flags, Floats, Ints, Records, record
from marl_ros.compiling import compiled, kernel
from marl_ros.robots.maps.clearance import ClearanceField, clearance, is_clear
from marl_ros.robots.maps.grid import OccupancyGrid

NO_NODE = -1
MOVES = ("stay", "east", "north", "west", "south")  # along the lattice's own axes
ROW_STEPS, COLUMN_STEPS = (0, 0, 1, 0, -1), (0, 1, 0, -1, 0)
NODE = record(
    at=complex,
    next=(np.int32, (len(MOVES),)),  # where each move leads, or NO_NODE
    degree=np.int32,
    region=np.int32,
    # If one lane is the only way to this node from most of its region: the nodes beyond that lane.
    pocket=np.int32,
)
LONGEST_SHIFT = 1 / 6  # of the spacing
COMFORT = 0.06  # m of clearance that a lane would like, beyond what it needs
LEAST_TURN = math.radians(2)  # of the lattice from the map's own axes


class Roadmap(NamedTuple):
    nodes: Records
    regions: Ints  # the first node of each connected part, and then the number of nodes


def roadmap(grid: OccupancyGrid, spacing: float, radius: float) -> Roadmap:
    """The lattice for a disc of `radius`. Nodes that have no lane are left out."""
    from scipy.sparse.csgraph import connected_components

    is_lattice = grid.resolution == spacing >= 2 * radius  # already, as a benchmark's cells are
    axis = grid.axis if is_lattice else _wall_direction(grid)
    points = _lattice(grid, axis, spacing)
    lanes = np.zeros((*points.shape, len(MOVES)), bool)
    if is_lattice:
        free = np.pad(grid.free, 1)
        for move in range(1, len(MOVES)):
            lanes[..., move] = free & np.roll(free, (-ROW_STEPS[move], -COLUMN_STEPS[move]), (0, 1))
    else:
        compiled(_fit)(grid.field, points, lanes, axis * spacing * LONGEST_SHIFT / 2, radius)
    rows, columns = np.nonzero(lanes.any(axis=2))
    numbers = np.full(points.shape, NO_NODE)
    numbers[rows, columns] = np.arange(len(rows))
    ends = numbers[rows[:, None] + ROW_STEPS, columns[:, None] + COLUMN_STEPS]
    regions = connected_components(_graph(np.where(lanes[rows, columns], ends, NO_NODE)))[1]

    by_region = np.argsort(regions, kind="stable")
    rows, columns = rows[by_region], columns[by_region]
    nodes, open_lanes = np.zeros(len(rows), NODE), lanes[rows, columns]
    nodes["at"], nodes["region"] = points[rows, columns], regions[by_region]
    nodes["next"] = np.where(open_lanes, np.argsort(by_region)[ends[by_region]], NO_NODE)
    nodes["next"][:, 0], nodes["degree"] = np.arange(len(nodes)), open_lanes.sum(axis=1)
    firsts = np.append(0, np.bincount(regions).cumsum())
    _measure_pockets(nodes, firsts)
    return Roadmap(nodes, firsts)


def lanes_from(lattice: Roadmap, node: int) -> Floats:
    """The fewest lanes from one node to each, or infinity."""
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(_graph(lattice.nodes["next"]), indices=node, unweighted=True))


def _graph(ends: Ints) -> Any:
    from scipy.sparse import csr_matrix

    starts, moves = np.nonzero(ends != NO_NODE)
    return csr_matrix((np.ones(len(starts)), (starts, ends[starts, moves])), (len(ends),) * 2)


def _wall_direction(grid: OccupancyGrid) -> complex:
    """The unit vector along which, or square to which, most of the walls run."""
    distances = grid.field.distances[::2, ::2]
    if min(distances.shape) < 2:
        return grid.axis
    across, along = np.gradient(distances)
    slopes = np.asarray(along + 1j * across)[distances > 0]
    turn = cmath.phase(np.sum(np.square(np.square(slopes)))) / 4
    return grid.axis * cmath.rect(1, 0 if abs(turn) < LEAST_TURN else turn)


def _lattice(grid: OccupancyGrid, axis: complex, spacing: float) -> NDArray[np.complex128]:
    """Points that cover the grid, with a border outside it."""
    corners = np.array([0, grid.size.real, 1j * grid.size.imag, grid.size]) * grid.axis / axis
    corners = np.round(corners / spacing, 6)
    x, y = (
        np.arange(math.floor(along.min()) - 1, math.ceil(along.max()) + 1) + 0.5
        for along in (corners.real, corners.imag)
    )
    return np.asarray(grid.origin + axis * spacing * (x + 1j * y[:, None]))


def _fit(
    field: ClearanceField,
    points: NDArray[np.complex128],
    lanes: Flags,
    step: complex,
    radius: float,
) -> None:
    """Shift each point in turn to where it has the most lanes, and then mark those."""
    centres = points.copy()
    for _ in range(2):
        for row in range(1, points.shape[0] - 1):
            for column in range(1, points.shape[1] - 1):
                centre, best = centres[row, column], -1.0
                for k in range(25):
                    shift = complex((k + 2) % 5 - 2, (k // 5 + 2) % 5 - 2)  # none, first
                    where = centre + step * shift
                    score = _score(field, points, row, column, where, radius) - abs(shift) / 100
                    if score > best:
                        best, points[row, column] = score, where
                    if best >= 5:
                        break
    for row in range(1, points.shape[0] - 1):
        for column in range(1, points.shape[1] - 1):
            for move in (1, 2):
                other = row + ROW_STEPS[move], column + COLUMN_STEPS[move]
                if is_clear(field, points[row, column], points[other], radius):
                    lanes[row, column, move] = lanes[other[0], other[1], move + 2] = True


@kernel
def _score(
    field: ClearanceField,
    points: NDArray[np.complex128],
    row: int,
    column: int,
    where: complex,
    radius: float,
) -> float:
    """1 for each lane that a node at `where` would have, and a quarter more if it is roomy."""
    if clearance(field, where) < radius:
        return -1.0
    score = 0.0
    for move in range(1, len(MOVES)):
        other = points[row + ROW_STEPS[move], column + COLUMN_STEPS[move]]
        if clearance(field, other) >= radius and is_clear(field, where, other, radius):
            score += 1.25 if is_clear(field, where, other, radius + COMFORT) else 1.0
    return score


def _measure_pockets(nodes: Records, firsts: Ints) -> None:
    lanes = nodes["next"][:, 1:].tolist()
    for first, end in zip(firsts[:-1].tolist(), firsts[1:].tolist(), strict=True):
        sizes = _search(lanes, first)[1]
        middle = min(
            (node for node in sizes if 2 * sizes[node] > end - first), key=sizes.__getitem__
        )
        parents, sizes, bridges = _search(lanes, middle)
        pockets = {NO_NODE: 0}
        for node, parent in parents.items():
            pockets[node] = sizes[node] if node in bridges else pockets[parent]
        nodes["pocket"][first:end] = [pockets[node] for node in range(first, end)]


def _search(lanes: list[list[int]], root: int) -> tuple[dict[int, int], dict[int, int], set[int]]:
    """Tarjan's search for bridges: each node's parent, its subtree's size, and those past one."""
    parents: dict[int, int] = {}
    waiting = [(root, NO_NODE)]
    while waiting:
        node, parent = waiting.pop()
        if node != NO_NODE and node not in parents:
            parents[node] = parent
            waiting += [(other, node) for other in lanes[node]]
    found = {node: k for k, node in enumerate(parents)}
    sizes, highest, bridges = dict.fromkeys(parents, 1), dict(found), set()
    for node, parent in reversed(parents.items()):
        reach = (highest[other] for other in lanes[node] if other not in (NO_NODE, parent))
        highest[node] = min([highest[node], *reach])
        if parent != NO_NODE:
            sizes[parent] += sizes[node]
            if highest[node] > found[parent]:
                bridges.add(node)
    return parents, sizes, bridges
