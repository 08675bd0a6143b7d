"""Paths for a disc across a clearance field, in compiled code, so that an episode can plan again.

A* searches a lattice of the field's points, at a cost that rises near walls. The path is then
straightened and rounded wherever that takes it no nearer to a wall.
"""

from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Record, Records, record
from marl_ros.compiling import apart, kernel
from marl_ros.robots.maps.clearance import ClearanceField, clearance
from marl_ros.robots.plane import length, seen_along

POINT = record(at=complex, left=float)  # of a path, with the distance along it to its end
NODE = record(cost=np.float32, parent=np.int32, search=np.int32, is_closed=bool)
ENTRY = record(key=np.float32, node=np.int32)
SEARCH = record(number=int, queued=int)

LATTICE_STEP = 0.101  # m, at most
ESCAPE = 0.35  # m: how far the ends of a path may be from the passable floor
COMFORT = 2.5  # times the least clearance: with this much, a wall costs nothing
WALL_COST, NARROW_COST = 6.0, 0.3  # for each metre, against a wall and with less than `wide`
GIVE = 0.03  # m of clearance that straightening may give up, and rounding too
ROUNDINGS = 30
LONGEST_STRIDE = 0.5  # m; a field that was added to is exact only so far from the additions


class Planner(NamedTuple):
    field: ClearanceField
    is_bounded: bool  # whether all that is off the field is wall, or else free
    least: float  # the clearance that a path needs
    stride: int  # field points between lattice nodes
    columns: int  # of the lattice
    nodes: Records
    queue: Records  # a binary heap
    search: Records


def make_planner(field: ClearanceField, is_bounded: bool, least: float) -> Planner:
    stride = max(int(LATTICE_STEP / field.step), 1)
    rows, columns = field.distances[::stride, ::stride].shape
    nodes, queue = np.zeros(rows * columns, NODE), np.zeros(2 * rows * columns + 8, ENTRY)
    return Planner(field, is_bounded, least, stride, columns, nodes, queue, np.zeros(1, SEARCH))


@kernel
def space_at(planner: Planner, where: complex) -> float:
    """The clearance at a point, on the field or off it."""
    return clearance(planner.field, where if planner.is_bounded else _on_field(planner, where))


@kernel
def is_open(planner: Planner, start: complex, end: complex, radius: float) -> bool:
    """Whether a disc can slide straight from `start` to `end`."""
    span, done = length(end - start) + 1e-9, 0.0
    while True:
        spare = space_at(planner, start + (end - start) * (done / span)) - radius
        if spare < 0 or done == span:
            return spare >= 0
        done = min(done + min(max(spare, 0.02), LONGEST_STRIDE), span)


@kernel
def node_position(planner: Planner, node: int) -> complex:
    field, columns = planner.field, planner.columns
    along = complex(node % columns, node // columns) * (planner.stride * field.step)
    return field.origin + field.axis * along


@kernel
def nearest_node(planner: Planner, where: complex) -> int:
    """The nearest passable node within `ESCAPE`, or -1."""
    field, step = planner.field, planner.stride * planner.field.step
    where = where if planner.is_bounded else _on_field(planner, where)
    at, reach = seen_along(where - field.origin, field.axis) * (1 / step), ESCAPE / step + 1
    rows, best, shortest = len(planner.nodes) // planner.columns, -1, reach
    for row in range(max(int(at.imag - reach), 0), min(int(at.imag + reach) + 1, rows)):
        for column in range(
            max(int(at.real - reach), 0), min(int(at.real + reach) + 1, planner.columns)
        ):
            distance = length(complex(column, row) - at)
            space = field.distances[row * planner.stride, column * planner.stride]
            if space >= planner.least and distance < shortest:
                best, shortest = row * planner.columns + column, distance
    return best


@apart
def find_path(planner: Planner, start: complex, goal: complex, wide: float, path: Records) -> int:
    """Write a path, which prefers a clearance of `wide`. Returns how many points: 0 for none."""
    node, last = nearest_node(planner, start), nearest_node(planner, goal)
    if node < 0 or last < 0 or not _search(planner, last, node, wide):
        return 0
    path[0].at, count = start, 1
    while node >= 0:
        if count == len(path) - 1:
            return 0
        path[count].at = node_position(planner, node)
        node, count = planner.nodes[node].parent, count + 1
    path[count].at, count = goal, count + 1
    _straighten(planner, path[:count], max(wide, COMFORT * planner.least))
    _round_off(planner, path[:count])
    measure_path(path[:count], 0.0)
    return count


@kernel
def measure_path(path: Records, beyond: float) -> None:
    """Fill in `left`, for a path that goes on for `beyond` after its last point."""
    path[len(path) - 1].left = beyond
    for k in range(len(path) - 2, -1, -1):
        path[k].left = path[k + 1].left + length(path[k + 1].at - path[k].at)


@kernel
def _on_field(planner: Planner, where: complex) -> complex:
    field = planner.field
    at, (rows, columns) = seen_along(where - field.origin, field.axis), field.distances.shape
    x = min(max(at.real, 1e-6), (columns - 1.001) * field.step)
    y = min(max(at.imag, 1e-6), (rows - 1.001) * field.step)
    return field.origin + field.axis * complex(x, y)


@kernel
def _search(planner: Planner, source: int, target: int, wide: float) -> bool:
    """A*. If it succeeds, the parents lead from `target` to `source`."""
    nodes, columns, search = planner.nodes, planner.columns, planner.search[0]
    rows, comfort = len(nodes) // columns, COMFORT * planner.least
    search.number, search.queued = search.number + 1, 0
    first = nodes[source]
    first.cost, first.parent, first.search, first.is_closed = 0.0, -1, search.number, False
    node = source
    while node != target:
        if not nodes[node].is_closed:
            nodes[node].is_closed = True
            for k in range(9):
                up, right = k // 3 - 1, k % 3 - 1
                row, column = node // columns + up, node % columns + right
                if not (0 <= row < rows and 0 <= column < columns):
                    continue
                space = planner.field.distances[row * planner.stride, column * planner.stride]
                rate = 1 + WALL_COST * max(1 - space / comfort, 0.0) + NARROW_COST * (space < wide)
                cost = nodes[node].cost + rate * length(complex(right, up))
                other = nodes[row * columns + column]
                is_new = other.search != search.number
                if space >= planner.least and (is_new or cost < other.cost - 1e-3):
                    other.cost, other.parent = cost, node
                    other.search, other.is_closed = search.number, False
                    ahead = length(complex(column - target % columns, row - target // columns))
                    _push(planner.queue, search, cost + ahead, row * columns + column)
        if search.queued == 0:
            return False
        node = _pop(planner.queue, search)
    return True


@kernel
def _push(queue: Records, search: Record, key: float, node: int) -> None:
    k = min(search.queued, len(queue) - 1)
    search.queued = k + 1
    while k > 0 and queue[(k - 1) // 2].key > key:
        queue[k] = queue[(k - 1) // 2]
        k = (k - 1) // 2
    queue[k].key, queue[k].node = key, node


@kernel
def _pop(queue: Records, search: Record) -> int:
    search.queued -= 1
    least, last, k = int(queue[0].node), search.queued, 0
    while 2 * k + 1 < last:
        child = 2 * k + 1 + (2 * k + 2 < last and queue[2 * k + 2].key < queue[2 * k + 1].key)
        if queue[child].key >= queue[last].key:
            break
        queue[k] = queue[child]
        k = child
    queue[k] = queue[last]
    return least


@kernel
def _straighten(planner: Planner, path: Records, wide: float) -> None:
    """Spread the points of each stretch along its chord, where none of them loses clearance."""
    for k in range(len(path)):  # for now, `left` is the clearance that each must keep
        path[k].left = min(space_at(planner, path[k].at), wide) - GIVE
    first = 0
    while first < len(path) - 1:
        last = first + 1
        for further in range(first + 2, len(path)):
            if _is_shortcut(planner, path, first, further):
                last = further
            elif further > last + 8:
                break
        step = (path[last].at - path[first].at) * (1 / (last - first))
        for k in range(first + 1, last):
            path[k].at = path[first].at + step * (k - first)
        first = last


@kernel
def _is_shortcut(planner: Planner, path: Records, first: int, last: int) -> bool:
    step = (path[last].at - path[first].at) * (1 / (last - first))
    for k in range(first + 1, last):
        if space_at(planner, path[first].at + step * (k - first)) < path[k].left:
            return False
    return is_open(planner, path[first].at, path[last].at, min(path[first].left, planner.least / 2))


@kernel
def _round_off(planner: Planner, path: Records) -> None:
    for _ in range(ROUNDINGS):
        for k in range(1, len(path) - 1):
            moved = 0.5 * path[k].at + 0.25 * (path[k - 1].at + path[k + 1].at)
            if space_at(planner, moved) >= max(path[k].left - GIVE, planner.least):
                path[k].at = moved
