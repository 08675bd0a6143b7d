"""Planned paths, against SciPy's shortest ones and the map's own cells."""

import numpy as np
import pytest
from scipy.ndimage import label
from scipy.sparse import diags
from scipy.sparse.csgraph import dijkstra

from marl_ros.compiling import compiled
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.robots.planner import POINT, find_path, make_planner

CELL, SIDE, LEAST = 0.6, 12, 0.19


@pytest.mark.parametrize("seed", range(20))
def test_a_path_exists_where_cells_join_and_is_clear_and_short(seed):
    random = np.random.default_rng(seed)
    free = np.pad(random.random((SIDE - 2, SIDE - 2)) > 0.35, 1)
    planner = make_planner(OccupancyGrid.from_free(free, CELL).field, True, LEAST)
    rows, columns = np.indices(free.shape)
    centres, cells = (CELL * (columns + 0.5 + 1j * (rows + 0.5))).ravel(), free.ravel()
    first, last = random.choice(np.flatnonzero(cells), 2, replace=False)
    path = np.zeros(1000, POINT)
    path = path[: compiled(find_path)(planner, centres[first], centres[last], 0.0, path)]

    regions = label(free)[0].ravel()
    assert (len(path) > 0) == (regions[first] == regions[last])
    if len(path):
        edges = diags([1.0 * (cells[k:] & cells[:-k]) for k in (1, SIDE)], [1, SIDE]).tocsr()
        edges.eliminate_zeros()
        by_centres = CELL * dijkstra(edges, directed=False, indices=first)[last]
        away = path["at"][:, None] - centres[~cells]
        outside = [(np.abs(part) - CELL / 2).clip(0) for part in (away.real, away.imag)]
        assert (path["at"][0], path["at"][-1]) == (centres[first], centres[last])
        assert np.hypot(*outside).min() > LEAST - 0.01
        assert path["left"][0] == pytest.approx(np.abs(np.diff(path["at"])).sum())
        assert path["left"][0] < 1.01 * by_centres
