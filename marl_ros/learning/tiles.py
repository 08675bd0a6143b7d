"""Tile coding: from features in [0, 1] to the few table rows whose sum is a state's values.

A `Grid` cuts some of the features into bins. With several layers it is laid down several times,
each shifted by a fraction of a bin (Sutton and Barto, section 9.5.4). Several grids add up, which
keeps tables small where features matter in groups. One grid of one layer is a plain table.
"""

import math
import os
import resource
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marl_ros.arrays import Floats, Ints, Records, record
from marl_ros.compiling import kernel
from marl_ros.errors import InputError, suggest
from marl_ros.learning.settings import Grid
from marl_ros.learning.simd import add_row

MAX_ROWS = 2**31 - 1


class Coding(NamedTuple):
    tilings: Records  # one for each layer of each grid
    rows: int


def coding(features: Sequence[str], grids: Sequence[Grid]) -> Coding:
    """Lay out `grids` over a feature vector whose entries have the names `features`."""
    width = max(len(grid.bins) for grid in grids)
    tiling = record(
        first=np.int32,
        feature=(np.int32, (width,)),
        stride=(np.int32, (width,)),
        scale=(np.float32, (width,)),
        shift=(np.float32, (width,)),
    )
    layers = [(grid, layer) for grid in grids for layer in range(grid.layers)]
    tilings = np.zeros(len(layers), tiling)
    rows = 0
    for out, (grid, layer) in zip(tilings, layers, strict=True):
        sizes = [bins + (layer > 0) for bins in grid.bins.values()]
        if rows + math.prod(sizes) > MAX_ROWS:
            raise InputError(
                f"a table over {dict(grid.bins)} has {math.prod(sizes):.3g} rows, "
                "too large for memory; use fewer bins, or several smaller grids"
            )
        out["first"] = rows
        for axis, (name, bins) in enumerate(grid.bins.items()):
            if name not in features:
                raise InputError(f"unknown feature '{name}'; {suggest(name, features)}")
            out["feature"][axis] = features.index(name)
            out["stride"][axis] = math.prod(sizes[:axis])
            out["scale"][axis] = bins * (1 - 1e-6)  # keeps a feature of 1 in the last bin
            out["shift"][axis] = layer * (2 * axis + 1) % grid.layers / grid.layers
        rows += math.prod(sizes)
    return Coding(tilings, rows)


def blank_tables(shape: tuple[int, ...], value: float = 0.0) -> Floats:
    """Tables of one value, refused if they would take over half of this computer's memory."""
    size, memory = 4 * math.prod(shape), os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if (allowed := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        memory = min(memory, allowed)
    if size > memory / 2:
        raise InputError(
            f"the tables need {size / 1e9:.1f} GB, too large for this computer's "
            f"{memory / 1e9:.0f} GB of memory; use fewer bins, or several smaller grids"
        )
    return np.full(shape, value, np.float32)


@kernel
def encode(tilings: Records, features: Floats, tiles: Ints) -> None:
    """Write the active row of each tiling. Features are first clipped to [0, 1], NaN to 0."""
    for f in range(len(features)):
        features[f] = min(max(np.float32(0), features[f]), np.float32(1))
    for t in range(len(tiles)):
        tiling = tilings[t]
        row = tiling.first
        for axis in range(len(tiling.feature)):
            place = features[np.uint32(tiling.feature[axis])] * tiling.scale[axis]
            row += np.int32(place + tiling.shift[axis]) * tiling.stride[axis]
        tiles[t] = row


@kernel
def read_values(table: Floats, tiles: Ints, values: Floats) -> None:
    """Write Q(s, ·), the sum of the state's rows."""
    for action in range(len(values)):
        values[action] = 0
    for t in range(len(tiles)):
        add_row(values, table[np.uint32(tiles[t])])


@kernel
def read_value(table: Floats, tiles: Ints, action: int) -> float:
    """Q(s, a)."""
    value = np.float32(0)
    for t in range(len(tiles)):  # unsigned indices spare the test for a negative one
        value += table[np.uint32(tiles[t]), np.uint32(action)]
    return float(value)


@kernel
def add_value(table: Floats, tiles: Ints, action: int, change: float) -> None:
    """Raise Q(s, a) by `change`, shared equally among the state's rows."""
    share = np.float32(change * (1 / len(tiles)))
    for t in range(len(tiles)):
        table[np.uint32(tiles[t]), np.uint32(action)] += share
