"""Roadmaps: through doors wherever they are, clear of walls, and with pockets by brute force."""

import numpy as np
import pytest
from scipy.ndimage import label, rotate

from marl_ros.robots.maps import generated
from marl_ros.robots.maps.clearance import clearance
from marl_ros.robots.maps.grid import OccupancyGrid
from marl_ros.robots.maps.roadmap import NO_NODE, lanes_from, roadmap

RADIUS = 0.158


def test_a_benchmarks_nodes_are_its_cells():
    free = generated.clutter(np.random.default_rng(0), 12, 0.3)
    nodes = roadmap(OccupancyGrid.from_free(free, 0.6), 0.6, RADIUS).nodes
    rows, columns = np.nonzero(free)
    assert nodes["at"] == pytest.approx(0.6 * (columns + 0.5 + 1j * (rows + 0.5)))
    assert nodes["degree"].sum() == 2 * (
        (free[1:] & free[:-1]).sum() + (free.T[1:] & free.T[:-1]).sum()
    )


@pytest.mark.parametrize(("seed", "degrees"), [(0, 0), (1, 0), (2, 0), (3, 17), (4, 30), (5, 45)])
def test_every_door_of_an_office_has_a_lane_and_no_lane_nears_a_wall(seed, degrees):
    free = generated.office(np.random.default_rng(seed)).free.repeat(2, 0).repeat(2, 1)
    grid = OccupancyGrid.from_free(rotate(free.astype(float), degrees, order=1) > 0.5, 0.05)
    lattice = roadmap(grid, 0.6, RADIUS)
    nodes = lattice.nodes
    assert len(nodes) > 300
    assert np.isfinite(lanes_from(lattice, 0)).all()
    for start, ends in zip(nodes["at"].tolist(), nodes["next"][:, 1:3], strict=True):
        for end in nodes["at"][ends[ends != NO_NODE]].tolist():
            assert abs(end - start) > 0.399
            assert min(clearance(grid.field, p) for p in np.linspace(start, end, 9)) > RADIUS - 0.01


@pytest.mark.parametrize("seed", range(4))
def test_a_pocket_is_what_one_lane_would_cut_off(seed):
    free = generated.clutter(np.random.default_rng(seed), 11, 0.3)
    nodes = roadmap(OccupancyGrid.from_free(free, 0.6), 0.6, RADIUS).nodes
    rows, columns = 2 * np.array(np.nonzero(free))
    drawn = np.zeros(2 * np.array(free.shape), bool)  # nodes, and the lanes between them
    drawn[::2, ::2], drawn[1:-1:2, ::2] = free, free[1:] & free[:-1]
    drawn[::2, 1:-1:2] = free[:, 1:] & free[:, :-1]
    smallest = np.zeros(len(nodes), int)
    for lane in np.argwhere(drawn):
        if lane.sum() % 2:
            cut = drawn.copy()
            cut[tuple(lane)] = False
            parts = label(cut)[0][rows, columns]
            sizes = np.bincount(parts)[parts]
            is_smaller = (2 * sizes < len(nodes)) & ((smallest == 0) | (sizes < smallest))
            smallest[is_smaller] = sizes[is_smaller]
    assert smallest.any()
    assert nodes["pocket"].tolist() == smallest.tolist()
